#!/bin/bash
# With --cpu, each planted hitch is put down to its function and to what the thread did there.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/cpu/lib.sh"

expect_blocked_verdicts() {
    expect_match "$(dump_of sleep)" "was blocked $TIME in wait_for_server \(usleep\), under load_level"
    expect_match "$(dump_of read)" "was blocked $TIME in load_texture \([a-z_]*read\), under load_level"
    expect_match "$(dump_of lock)" "was blocked $TIME in look_in_cache \([a-z_]*mutex_lock\), under load_level"
}

test_an_ordinary_user_gets_the_function_and_the_kind() {
    play
    need_perf_events
    plant compute sleep read lock kernel
    finish
    expect_match "$(dump_of compute)" "stutter ran $TIME in build_navmesh, under load_level"
    expect_blocked_verdicts
    expect_match "$(dump_of lock)" "meanwhile Loader ran $TIME in fill_cache"
    expect_match "$(dump_of kernel)" "stutter ran $TIME in the kernel"
    expect_match "$(show 'stat hitches')" "stutter: running in build_navmesh"
    expect_match "$(dump_of compute)" "THREAD RUNNING KERNEL BLOCKED RUN QUEUE stutter ~[34][0-9][0-9]\."
}

test_without_perf_events_the_split_and_the_blocked_stacks_remain() {
    record_playing "$BUILD_DIR/tests/cpu/without_perf"
    plant compute sleep read lock kernel
    finish
    expect_blocked_verdicts
    expect_match "$(dump_of compute)" "stutter ran $TIME(,| [^i])"
    expect_match "$(dump_of lock)" "meanwhile Loader ran $TIME"
    expect_match "$(dump_of kernel)" "stutter ran $TIME in the kernel"
    expect_match "$(dump_of compute)" "Running code has no stacks, as perf events are refused.*allow perf_event_open"
}

test_a_wait_for_a_processor_is_neither_work_nor_a_block() {
    play
    plant crowd
    finish
    expect_match "$(dump_of crowd)" "waited ~([0-9]{3,} ms|[0-9.]+ s) for a processor"
    expect_no_match "$(dump_of crowd)" "stutter (ran|was blocked) ~([0-9]{3,} ms|[0-9.]+ s)"
}

test_a_blocked_stack_is_found_through_frame_pointers() {
    game=${STUTTER}_framed play
    plant sleep read lock
    finish
    expect_blocked_verdicts
}

test_with_privilege_time_in_the_kernel_has_its_caller() {
    [ ${#as_user[@]} -gt 0 ] || skip "this needs root"
    as_user=()
    play
    need_perf_events
    plant kernel
    finish
    expect_match "$(dump_of kernel)" "ran $TIME in the kernel for copy_archive \([a-z_]*read\), under load_level"
}

test_a_hitch_names_what_allocated_in_it() {
    play
    wait_until names_the_allocator
    finish
}

test_what_began_to_allocate_before_a_hitch_is_not_put_down_to_it() {
    play
    wait_until names_the_allocator
    plant particles
    rest
    plant allocate
    wait_until is_recorded allocate
    expect_no_match "$(dump_of allocate)" "make_particles ~[2-9]\.[0-9]+ MiB"
    wait_until names_the_allocator
    finish
}

rest() {
    for _ in {1..16}; do plant nothing; done
}

is_recorded() {
    dump_of "$1" >/dev/null 2>&1
}

# A hitch before the first reading of the heap has nothing to be compared with.
names_the_allocator() {
    rest
    plant allocate
    wait_until is_recorded allocate
    [[ $(dump_of allocate) =~ ALLOC\ ▼\ spawn_enemies\ ~[78]\.[0-9]+\ MiB ]]
}

test_a_scope_keeps_the_verdict_and_the_samples_tell_more() {
    play
    plant scope sleep
    finish
    expect_match "$(dump_of scope)" "spent [0-9.]+ m?s in Physics By the samples, stutter was blocked $TIME in wait_for_server"
    expect_no_match "$(dump_of sleep)" "outside every scope"
    expect_match "$(dump_of sleep)" "was blocked $TIME in wait_for_server"
}

test_a_wait_that_spins_is_not_called_a_block() {
    play
    plant spin
    wait_until is_said_to_spin
    finish
}

is_said_to_spin() {
    [[ $(show 'stat unit') == *"but is not blocked in its waits: it spins"* ]]
}

# The new image counts its frames from 1 again, so its samples are known by a function that only it has run.
test_sampling_follows_an_exec() {
    play
    need_perf_events
    plant exec
    wait_until plants_a_sampled_hitch
    finish
    expect_match "$(show 'stat hitches')" "running in build_navmesh"
}

plants_a_sampled_hitch() {
    [[ $(show 'stat hitches' 2>&1) == *build_navmesh* ]] || ! plant compute
}

run_tests
