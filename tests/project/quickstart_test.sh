#!/bin/bash
# The set-up scripts, with stand-ins for the programs that would change the machine.
# shellcheck source=../support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"

# stand_in NAME SCRIPT
stand_in() {
    mkdir -p bin
    printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
    chmod +x "bin/$1"
}

# A machine that has the package 'here' and once had 'removed'. Calls go to the file calls.
pretend_debian_as() {
    stand_in id "echo $1"
    stand_in dpkg-query 'case $* in *here) echo installed ;; *removed) echo not-installed ;; *) exit 1 ;; esac'
    stand_in apt-get 'echo "apt-get $*" >>calls'
    stand_in sudo 'printf "sudo " >>calls; exec "$@"'
    ln -s "$(command -v env)" "$(type -P true)" bin
}

install_with_stand_ins() (
    # shellcheck source=/dev/null
    source "$SOURCE_DIR/contrib/setup.sh"
    PATH=$PWD/bin install_packages "$@"
)

# fake_log NAME RESULT TEXT: what automake leaves of a test file.
fake_log() {
    echo ":test-result: $2" >"$1.trs"
    echo "$3" >"$1.log"
}

test_only_missing_packages_are_installed() {
    pretend_debian_as 0
    expect_status 0 install_with_stand_ins here
    [ ! -e calls ] || fail "apt-get ran though nothing was missing"
    expect_status 0 install_with_stand_ins absent here removed
    expect_match "$(cat calls)" '^apt-get .* install .*recommends absent removed$'
    expect_equal "$(cat out)" "" "standard output"
}

test_a_user_installs_through_sudo_or_is_told_what_to_run() {
    pretend_debian_as 1000
    expect_status 0 install_with_stand_ins absent
    expect_match "$(cat calls)" '^sudo apt-get .* install .* absent$'
    rm bin/sudo
    expect_status 2 install_with_stand_ins absent
    expect_match "$(cat err)" 'as root, run: .*apt-get install absent$'
}

test_a_failed_step_shows_its_output() {
    pretend_debian_as 0
    stand_in apt-get 'echo "E: no space left"; exit 100'
    expect_status 2 install_with_stand_ins absent
    expect_match "$(cat err)" '^E: no space left$'
}

test_a_step_counts_its_seconds_on_a_terminal_only() {
    need script
    # shellcheck disable=SC2016 # for the inner shell
    local steps='source "$SOURCE_DIR/contrib/setup.sh"; step Waiting sleep 3'
    SHELL=$BASH script -qec "$steps" /dev/null </dev/null | tr '\r' '\n' >shown
    expect_between "$(grep -Ec '^Waiting \.\.\. [0-9]+ s$' shown)" 2 60 "updates"
    expect_status 0 bash -c "$steps"
    expect_match "$(cat err)" '^Waiting \.\.\. [0-9]+ s$'
}

test_another_system_is_told_what_it_needs() {
    expect_status 0 install_with_stand_ins libcsv-dev
    expect_match "$(cat err)" 'not Debian.*libcsv-dev'
}

test_wrong_usage_is_refused_before_any_set_up() {
    pretend_debian_as 0
    export PATH=$PWD/bin:$PATH
    expect_status 2 "$SOURCE_DIR/contrib/quickstart"
    expect_status 2 "$SOURCE_DIR/contrib/quickstart" run redis-server
    expect_match "$(cat err)" 'run -- redis-server$'
    [ ! -e calls ] || fail "apt-get ran"
}

test_cases_are_counted_rather_than_files() {
    fake_log unit PASS '100%: Checks: 7, Failures: 0, Errors: 0'
    fake_log shell PASS '3 passed, 0 failed, 2 skipped'
    fake_log idle SKIP '0 passed, 0 failed, 4 skipped'
    expect_status 0 "$SOURCE_DIR/contrib/count-tests" .
    expect_equal "$(tail -n 1 out)" '10 passed, 0 failed, 6 skipped'
}

test_each_reason_for_skipping_is_shown_once_with_its_count() {
    fake_log one PASS $'    noise\npass test_a\n    no tmux\nskip test_b\n    not root\nskip test_c\n1 passed, 0 failed, 2 skipped'
    fake_log two SKIP $'    noise\n    no tmux\nskip test_d\n0 passed, 0 failed, 1 skipped'
    fake_log whole SKIP ''
    expect_status 0 "$SOURCE_DIR/contrib/count-tests" .
    expect_equal "$(cat out)" '2 skipped: no tmux
1 skipped: not root
1 skipped: see ./whole.log
1 passed, 0 failed, 4 skipped'
}

test_failures_and_crashes_are_counted_and_shown() {
    fake_log unit FAIL '70%: Checks: 10, Failures: 2, Errors: 1'
    fake_log shell FAIL '3 passed, 1 failed, 0 skipped'
    fake_log crash FAIL 'Segmentation fault'
    expect_status 1 "$SOURCE_DIR/contrib/count-tests" .
    expect_match "$(cat out)" 'Segmentation fault'
    expect_equal "$(tail -n 1 out)" '10 passed, 5 failed, 0 skipped'
}

test_no_tests_is_not_a_pass() {
    expect_status 1 "$SOURCE_DIR/contrib/count-tests" .
}

run_tests
