#!/bin/bash
# The console on a tree of processes.
# shellcheck source=tests/source/tree.sh
. "$SOURCE_DIR/tests/source/tree.sh"
# shellcheck source=tests/console/tmux.sh
. "$SOURCE_DIR/tests/console/tmux.sh"

pid_of_worker() {
    look_at_tree "${2:-}"
    figure ".processes[] | select(.title == \"prefork: worker $1\").pid"
}

test_a_leak_in_one_worker_is_on_the_first_screen_with_its_process_and_function() {
    build_preload stepped_clock
    start_server 8
    open_shell
    enter "LD_PRELOAD=$PWD/stepped_clock.so llmtop --tree $probe"
    see "prefork $probe tree of 9 +LIVE"
    step_until shows '^! .* has grown'
    expect_match "$(screen)" "^! audit_log in process $(pid_of_worker 2) has grown 1\.[45][0-9]* MiB a minute for [0-9]+ seconds"
    expect_equal "$(screen | grep -c 'has grown')" 1 "warnings of growth"
    press w
    see '\(prefork: worker 2\)'
}

test_enter_opens_a_process_and_escape_returns() {
    start_server 3
    open_shell
    enter "llmtop --tree $probe"
    see '0 lists them'
    press 0
    see '^ *TITLE .* PSS.* PRIVATE +HEAP +TREND'
    enter ':filter worker 3'
    see '\(3 more\)'
    press g Enter
    see "prefork $(pid_of_worker 3) +LIVE"
    see 'Esc returns'
    press Escape
    see "prefork $probe tree of 4"
    see 'prefork: worker 1'
    press p
    see '^ +[0-9]+ +prefork: worker 2 +live'
}

test_run_opens_on_the_tree() {
    open_shell
    mkfifo input
    exec 7<>input
    enter "llmtop run -- timeout 100 $PREFORK 3 <input 7>&-"
    see 'prefork [0-9]+ tree of 5 +LIVE'
    see '^ +load_settings +8\.0'
    press Q
    see 'Stop it\?'
    press s
    see '^shell\$ *$'
}

has_copy() {
    grep -qs 1000 "/proc/$(pgrep -P "$1")/oom_score_adj"
}

hold_scans() {
    need pgrep
    [ "$(uname -m)" = x86_64 ] || skip "scan works only on x86-64"
    [ $EUID = 0 ] || ! grep -qs '[1-3]' /proc/sys/kernel/yama/ptrace_scope || skip "Yama forbids tracing a sibling"
    build_preload held_scan
    touch hold
    on_exit 'rm -f hold'
}

test_the_copy_that_a_scan_makes_is_no_member_and_takes_no_share() {
    start_server 3
    local worker scanner
    worker=$(pid_of_worker 2)
    hold_scans
    LD_PRELOAD=$PWD/held_scan.so llmtop scan "$worker" >/dev/null 8>&- &
    scanner=$!
    wait_until has_copy "$worker"
    wait_until total_is_the_kernels "$probe"
    expect_rows_to_add_up
    expect_figure '[(.processes | length), .warnings]' '[4,[]]'
    expect_figure .sets.Functions.keep_buffer.bytes $((3 * MIB))
    expect_figure '.default.FMallocUnused | .bytes + .error >= 0' true
    rm hold
    wait "$scanner"
}

is_recorded_after() {
    look_at_tree run.llm 2>/dev/null && [ "$(figure ".time[:19] + \"Z\" | fromdate > $1")" = true ]
}

test_the_tracer_of_a_run_is_no_member_and_no_untracked_descendant() {
    hold_scans
    LD_PRELOAD=$PWD/held_scan.so llmtop run --headless --scan --tree --save run.llm --interval 0.05 --budget Heap=64M \
        -- "$PREFORK" 1 </dev/null >/dev/null 2>err &
    local run=$!
    wait_until pgrep -x -P "$run" llm-tracer >/dev/null
    wait_until is_recorded_after $(($(date +%s) + 1))
    expect_figure '[.processes[].title | select(contains("llmtop"))]' '[]'
    rm hold
    wait "$run" || fail "the run failed: $(cat err)"
}

run_tests
