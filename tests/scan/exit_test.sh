#!/bin/bash
# run --scan: a leak check at each process's exit.
# shellcheck source=tests/scan/common.sh
source "$SOURCE_DIR/tests/scan/common.sh"

gate() {
    llmtop run --headless --scan --budget scan:Unreachable=0 "$@"
}

test_a_leak_is_printed_with_its_function_and_line() {
    expect_status 0 llmtop run --headless --scan -- lost_and_kept <<<$'lose\nkeep'
    expect_match "$(cat err)" '^llmtop: at the exit of lost_and_kept \([0-9]+\):$'
    expect_match "$(cat err)" "^ +1000 B +1 +on_error  $LEAK_LINE\$"
    expect_match "$(cat err)" '^ +from main  lost_and_kept\.c:[0-9]+$'
    expect_no_match "$(cat err)" remember
    expect_80_columns "$(cat err)"
}

test_a_budget_gives_124_for_a_leak_and_0_for_what_is_held() {
    expect_status 124 gate -- lost_and_kept <<<lose
    expect_match "$(cat err)" 'OVER +scan:Unreachable'
    expect_status 0 gate -- lost_and_kept <<<keep
    expect_match "$(cat err)" 'scanned 1 process at exit, and found no unreachable block'
}

test_each_descendant_is_scanned_and_an_exec_is_owed_no_scan() {
    echo keep >keep
    echo lose >lose
    local others='lost_and_kept <keep; lost_and_kept <keep & lost_and_kept <keep; wait'
    expect_status 0 gate -- sh -c "$others; exec lost_and_kept <keep"
    expect_match "$(cat err)" 'scanned 4 processes'
    expect_status 124 gate -- sh -c "lost_and_kept <lose; $others; exec lost_and_kept <keep"
    expect_match "$(cat err)" 'scanned 5 processes at exit, and 1 had unreachable blocks'
}

test_a_killed_descendant_gives_2() {
    mkfifo input output
    # shellcheck disable=SC2016 # for the inner shell
    expect_status 2 gate -- sh -c 'lost_and_kept <>input >output & read pid <output; kill -9 $pid; wait; exec lost_and_kept </dev/null'
    expect_match "$(cat err)" 'a process was not scanned'
}

test_a_budget_without_the_option_gives_2_and_the_remedy() {
    expect_status 2 llmtop run --headless --budget scan:Unreachable=0 -- lost_and_kept <<<lose
    expect_match "$(cat err)" "give --scan to 'llmtop run'"
}

test_the_programs_own_status_comes_first() {
    expect_status 3 gate -- sh -c 'echo lose | lost_and_kept; exit 3'
}

test_the_recording_keeps_the_scan() {
    llmtop run --headless --scan --save run.llm -- lost_and_kept <<<lose >/dev/null 2>&1
    expect_equal "$(llmtop scan run.llm --json | jq .unreachable.functions.on_error.bytes)" 1000
    expect_status 1 llmtop check run.llm --budget scan:Unreachable=0
}

test_a_recording_that_lacks_a_processs_scan_does_not_pass() {
    llmtop run --headless --scan --save run.llm -- lost_and_kept <<<keep >/dev/null 2>&1
    expect_status 0 llmtop check run.llm --budget scan:Unreachable=0
    echo lose >lose
    llmtop run --headless --scan --save run.llm -- sh -c 'lost_and_kept <lose; exec lost_and_kept' <<<keep >/dev/null 2>&1
    ! llmtop check run.llm --budget scan:Unreachable=0 >out 2>&1 || fail "it passed"
    expect_match "$(cat out)" 'OVER|the run had other processes'
}

test_a_process_that_cannot_be_scanned_is_let_go_and_gives_2() {
    need cc
    cc -x c -fno-builtin -w -o own - <<'END'
static char pool[1 << 20] __attribute__((aligned(16))), *next = pool;
void *malloc(unsigned long size) { return (next += (size + 15) & ~15ul) - ((size + 15) & ~15ul); }
void *calloc(unsigned long count, unsigned long size) { return malloc(count * size); }
void *realloc(void *block, unsigned long size) { return 0; }
void free(void *block) {}
int main(void) { return !malloc(100); }
END
    expect_status 2 gate -- ./own
    expect_match "$(cat err)" 'own \([0-9]+\) could not be scanned: .*uses the malloc in own'
}

test_an_inner_run_without_the_option_waits_for_no_scan() {
    expect_status 0 env LLM_SCAN_AT_EXIT=1 timeout 60 llmtop run --headless -- lost_and_kept <<<lose
}

test_no_secret_reaches_an_output() {
    mkdir outputs
    llmtop run --headless --scan --save outputs/run.llm -- lost_and_kept <<<$'lose\nkeep' >outputs/run 2>&1
    expect_match "$(cat outputs/run)" on_error
    expect_no_secret
}

run_tests
