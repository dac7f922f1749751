#!/bin/bash
# A thread that jumps out of the tracker goes on counting, and a child that never calls it is still seen.
# shellcheck source=tests/hook/lib.sh
. "$SOURCE_DIR/tests/hook/lib.sh"

test_a_thread_counts_again_after_a_jump_out_of_a_hook() {
    observe interrupted jump_out_of_free
    expect_tag After "$MIB" 1
    expect_losses '{}'
}

test_a_jump_leaves_no_lock_held() {
    observe interrupted jump_out_of_locks
    expect_tag After $((2 * MIB)) 2
    expect_losses '{}'
}

test_a_child_of_a_handler_leaves_its_parents_mappings_alone() {
    observe interrupted fork_while_mapping
    expect_figure '.platform | [.Kept.reserved, .Untagged.reserved // 0]' "[$((4 * MIB)),0]"
}

is_listed() {
    grep -Eq "^ *$probe +live .* interrupted$" <<<"$(llmtop list 2>&1)"
}

expect_idle_child_is_seen() {
    start_probe interrupted "$1" -LLM
    wait "$probe_job"
    wait_until is_listed
    kill -KILL "$probe"
    wait_until has_ended "$probe"
    look
    expect_figure .state dead
    expect_tag Loaded $((10 * MIB)) 1
}

test_a_daemon_that_never_allocates_is_seen() {
    expect_idle_child_is_seen idle_daemon
}

test_a_worker_that_only_waits_is_seen() {
    expect_idle_child_is_seen idle_worker
}

test_a_child_that_only_reads_is_seen() {
    expect_idle_child_is_seen idle_reader
}

test_a_signal_ends_the_wait_in_which_a_child_makes_its_segment() {
    expect_status 0 interrupted signal_during_first_wait -LLM </dev/null
}

test_a_getpid_that_allocates_does_not_make_an_exit_a_kill() {
    compile libpid.so probes/interrupted.c -DPRELOAD -DLLM_ENABLED=0 -shared -fPIC
    expect_status 0 env LD_PRELOAD="$LIBRARY $PWD/libpid.so" interrupted child_exits_at_once </dev/null
    expect_no_files
}

test_a_message_that_another_library_left_for_dlerror_is_no_leak() {
    [ "$LIBC" != bionic ] || skip "bionic keeps that message off the heap"
    compile libpid.so probes/interrupted.c -DPRELOAD -DLLM_ENABLED=0 -shared -fPIC
    observe env LD_PRELOAD="$LIBRARY $PWD/libpid.so" interrupted child_exits_at_once
    expect_tag Untagged 100 1
    expect_losses '{}'
}

run_tests
