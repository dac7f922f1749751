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

run_tests
