#!/bin/bash
# The children of a fork server make no segment, unless there is more to see than their parent shows.
# shellcheck source=tests/hook/lib.sh
. "$SOURCE_DIR/tests/hook/lib.sh"

# start SCENARIO [SWITCH...]
start() {
    [ "$LIBC" = glibc ] || skip "only glibc tells that a process has one thread"
    start_probe brief "$@" -LLM
}

# expect_child BYTES BLOCKS: under its own tag, beside what it has left of its parent's blocks.
expect_child() {
    expect_tag Parent $((990 * 300 + MIB)) 991
    expect_tag Child "$1" "$2"
    expect_losses '{}'
}

test_a_child_that_waits_is_listed_with_what_it_has_done_so_far() {
    start waits
    wait_until look
    expect_child 70 1
}

test_calls_that_were_only_noted_are_counted_when_a_child_waits() {
    start waits_with_a_backlog
    wait_until look
    expect_child 70 1
}

test_they_pass_to_its_child() {
    start forks_with_a_backlog
    wait_until look
    expect_child 100 2
}

test_a_noted_block_is_resized_as_itself_where_the_parent_had_another() {
    start reuses_an_address
    wait_until look
    expect_child 70 1
}

test_a_child_that_grows_is_exact_after_sigkill() {
    start grows_and_is_killed
    wait_until has_ended "$probe"
    look
    expect_child 100070 101
}

test_a_child_that_grows_one_tag_at_the_cost_of_another_is_listed() {
    start moves_bytes_to_another_tag
    look
    expect_tag Parent "$MIB" 1
    expect_tag Child $((70 + 990 * 300)) 991
}

test_a_child_that_lives_on_is_listed() {
    start lives_on
    look
    expect_child 70 1
}

test_a_child_that_starts_a_thread_is_listed() {
    start starts_a_thread
    look
    expect_child 100 2
}

test_a_brief_childs_child_inherits_its_changes() {
    start forks_again
    wait_until look
    expect_child 100 2
}

test_so_does_one_of_a_raw_clone() {
    start clones
    look
    expect_child 100 2
}

test_a_child_is_listed_before_it_gives_up_what_that_takes() {
    start gives_up_descriptors
    look
    expect_child 100 2
}

test_a_brief_child_may_take_a_new_name() {
    start takes_a_name -LLMTagSets=Threads
    wait_until look
    expect_child 100 2
    expect_figure .sets.Threads.renamed.bytes 30
}

test_a_child_that_touches_memory_without_allocating_is_judged() {
    [ "$LIBC" = glibc ] || skip "only glibc tells that a process has one thread"
    expect_status 124 llmtop run --headless --budget platform:Total=30M -- brief touches_memory </dev/null
}

test_a_subshell_that_waits_for_a_fifo_is_listed() {
    mkfifo fifo
    # shellcheck disable=SC2016 # for the inner shell
    LD_PRELOAD=$LIBRARY bash -c 'for i in {1..40}; do x=$(echo $i); done; (echo $BASHPID >pid; read -r x <fifo) & wait' &
    on_exit "echo 1<>'$PWD/fifo'"
    wait_until test -s pid
    probe=$(<pid)
    wait_until look
    expect_losses '{}'
}

test_a_brief_child_leaves_its_parents_figures_alone() {
    start ends
    look
    expect_tag Parent $((1000 * 300 + MIB)) 1001
    expect_figure .default.Child null
    expect_losses '{}'
    expect_equal "$(segments)" 1 segments
}

test_workers_are_listed_though_they_sleep_past_the_hooks() {
    start pool
    look
    expect_equal "$(segments)" 25 segments
}

run_tests
