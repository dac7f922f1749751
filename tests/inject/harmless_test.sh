#!/bin/bash
# Neither a scan nor an attach harms the program, however it ends. ROUNDS sets how often the busy programs get both.
# shellcheck source=tests/inject/lib.sh
. "$SOURCE_DIR/tests/inject/lib.sh"

# expect_unharmed_by_rounds SCENARIO THREADS ROUNDS
expect_unharmed_by_rounds() {
    local round
    start_probe nice busy "$1"
    for ((round = 0; round < ${ROUNDS:-$3}; round++)); do
        scan
        attach
        scan
        llmtop detach "$probe"
        tell_probe go on
    done
    wait_until is_left_alone "$2"
    stop_probe
    expect_no_files
}

test_four_busy_threads() {
    expect_unharmed_by_rounds threads 5 8
}

test_one_busy_thread() {
    expect_unharmed_by_rounds alone 1 5
}

test_threads_that_load_libraries() {
    expect_unharmed_by_rounds loading 3 5
}

test_a_thread_that_handles_signals_all_the_time() {
    expect_unharmed_by_rounds signals 2 5
}

test_the_first_attach_to_a_busy_program() {
    local scenario round
    for scenario in threads alone loading signals; do
        for ((round = 0; round < ${ROUNDS:-3}; round++)); do
            start_probe nice busy "$scenario"
            attach
            tell_probe go on
            stop_probe
        done
    done
}

test_no_system_call_fails_or_is_cut_short() {
    local last
    for last in {0..10}; do
        LAST=$last start_probe waiting
        attach
        scan
        llmtop detach "$probe"
        tell_probe finish
        stop_probe
    done
}

test_a_filter_that_kills_for_a_fork_gets_a_scan_that_stops_and_reads() {
    start_probe waiting strict
    expect_status 0 llmtop scan "$probe"
    expect_match "$(tr '\n' ' ' <out)" 'seccomp filter'
    tell_probe finish
    stop_probe
}

# meddled WHOM AT COMMAND...: whether llmtop got as far as that call of ptrace.
meddled() {
    rm -f meddled
    (WHOM=$1 AT=$2 LD_PRELOAD=$PRELOADS/meddler.so llmtop "${@:3}" || true) >/dev/null 2>err
    [ -e meddled ]
}

test_llmtop_may_be_killed_at_any_step_of_a_scan() {
    local at
    start_probe waiting
    for ((at = 1; at < 1000; at += 1 + at / 16)); do
        meddled llmtop "$at" scan "$probe" || break
        wait_until is_left_alone 12
    done
    expect_between "$at" 40 999 "steps"
    tell_probe finish
    stop_probe
}

test_llmtop_may_be_killed_at_any_step_of_an_attach() {
    local at
    for ((at = 1; at < 5000; at += 1 + at)); do
        start_probe waiting
        meddled llmtop "$at" attach "$probe" --headless || break
        wait_until is_left_alone 12
        tell_probe finish
        stop_probe
    done
    expect_between "$at" 100 4999 "steps"
}

test_its_tracer_may_be_killed_too() {
    local at
    start_probe nice busy alone
    scan # which puts the stub in place
    for ((at = 1; at < 30; at++)); do
        meddled both "$at" scan "$probe" || break
        wait_until is_left_alone 1
        tell_probe go on
    done
    expect_between "$at" 10 30 "steps"
    stop_probe
    for at in 3 40 50 60 100 150; do
        start_probe nice busy alone
        meddled both "$at" attach "$probe" --headless || fail "the attach ended before step $at"
        tell_probe go on
        stop_probe
    done
}

is_paused() {
    [[ $(<"/proc/$probe/syscall") == "34 "* ]] && is_left_alone 1
}

test_a_signal_at_any_step_still_ends_a_wait() {
    local at
    start_probe older pausing
    on_exit "kill $probe"
    scan # which puts the stub in place
    for ((at = 1; at < 100; at++)); do
        wait_until is_paused
        SIGNAL=10 meddled "$probe" "$at" scan "$probe" || break
        read -r -t 60 <&9 || fail "the signal at step $at did not end the pause"
    done
    expect_between "$at" 10 99 "steps"
}

test_an_exec_at_any_step_is_not_held_up_and_finds_no_zombie() {
    local at
    start_probe threaded execing
    for ((at = 1; at < 100; at += 1 + at / 16)); do
        SIGNAL=10 meddled "$probe" "$at" scan "$probe" || break
        expect_no_match "$(cat err)" 'killed|stuck|inconsistent'
        read -r -t 60 <&9 || fail "the exec at step $at did not end"
        wait_until is_left_alone 3
    done
    expect_between "$at" 20 99 "steps"
    stop_probe
}

test_an_attach_waits_while_any_thread_has_locked_the_loader() {
    start_probe threaded locking
    on_exit "kill -KILL $probe"
    attach
    read -r -t 60 <&9 || fail "the thread with the lock got no answer"
}

test_a_filter_on_one_thread_is_enough_to_refuse_an_attach() {
    start_probe threaded one_filtered
    expect_status 2 llmtop attach "$probe" --headless
    expect_match "$(cat err)" 'seccomp filter'
    tell_probe go on
    stop_probe
}

test_a_tracer_that_is_a_thread_of_llmtop() {
    start_probe waiting
    YAMA=1 LD_PRELOAD=$PRELOADS/meddler.so scan
    YAMA=1 LD_PRELOAD=$PRELOADS/meddler.so attach
    wait_until is_left_alone 12
    tell_probe finish
    YAMA=1 LD_PRELOAD=$PRELOADS/meddler.so expect_status 3 llmtop run --headless --scan -- sh -c 'exit 3'
    expect_match "$(cat out err)" 'nreachable'
}

test_a_stopped_process_stays_stopped() {
    start_probe older renewing
    kill -STOP "$probe"
    wait_until grep -q '^State:.T' "/proc/$probe/status"
    scan
    expect_status 2 llmtop attach "$probe" --headless
    expect_match "$(cat err)" 'stopped by a signal; continue it first'
    wait_until grep -q '^State:.T' "/proc/$probe/status"
    kill -CONT "$probe"
    tell_probe go on
}

test_memory_that_no_child_inherits_holds_blocks_too() {
    start_probe older uninherited
    scan
    expect_equal "$(jq -c '[.unreachable.blocks, .possibly_unreachable.blocks]' scan.json)" '[0,0]'
}

test_the_trackers_own_thread_is_no_obstacle() {
    start_probe env LD_PRELOAD="$LIBRARY" LLM_OPTIONS=-LLMCSV older fill
    scan
    expect_equal "$(jq -c '[.unreachable.blocks, .possibly_unreachable.blocks]' scan.json)" '[0,0]'
}

run_tests
