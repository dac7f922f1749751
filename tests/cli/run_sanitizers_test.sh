#!/bin/bash
# A program that is built with a sanitizer runs under llmtop run as it does without.

# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"

# expect_runs SANITIZER
expect_runs() {
    plain_actor sanitized "-fsanitize=$1"
    ./sanitized 'hold Audio 1000' || skip "-fsanitize=$1 does not work here"
    expect_status 7 llmtop run --headless ./sanitized 'hold Audio 1000' 'exit 7'
    expect_status 0 llmtop run --headless sh -c './sanitized fork "hold Audio 1000"'
    expect_no_match "$(cat err)" Sanitizer
    expect_nothing_left
}

test_gccs_sanitizers_run() {
    for sanitizer in address leak thread; do compiler=gcc expect_runs $sanitizer; done
}

test_clangs_sanitizers_run() {
    for sanitizer in address leak thread; do compiler=clang expect_runs $sanitizer; done
}

test_the_users_own_options_hold() {
    plain_actor sanitized -fsanitize=address
    ./sanitized || skip "-fsanitize=address does not work here"
    ASAN_OPTIONS=exitcode=9:max_allocation_size_mb=1 expect_status 9 llmtop run --headless ./sanitized 'hold Audio 2000000'
}

run_tests
