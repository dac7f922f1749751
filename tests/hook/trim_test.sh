#!/bin/bash
# Shadow memory shrinks with the heap, and loses no record by it.
# shellcheck source=tests/hook/lib.sh
. "$SOURCE_DIR/tests/hook/lib.sh"

overhead() {
    figure .platform.LLMOverhead.bytes
}

test_shadow_memory_goes_with_the_heap_and_comes_back_with_it() {
    observe trim shrinks
    expect_between "$(overhead)" $((18 * MIB)) $((80 * MIB)) "the overhead on 400 MiB"
    tell_probe shrink
    look
    expect_between "$(overhead)" 1 $((8 * MIB)) "the overhead afterwards"
    expect_tag Kept 10000 100
    tell_probe grow
    look
    expect_tag Again $((100 * MIB)) $((100 * MIB / 256))
    expect_losses '{}'
}

test_no_record_is_lost_while_other_threads_allocate() {
    observe trim trims_among_threads
    expect_tag Churn 192 3
    expect_losses '{}'
}

run_tests
