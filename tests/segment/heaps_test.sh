#!/bin/bash
# glibc's heaps are FMalloc, however it maps them. .ci/releases runs this on newer releases of glibc too.
# shellcheck source=tests/segment/lib.sh
. "$SOURCE_DIR/tests/segment/lib.sh"

readonly HEAPS=$BUILD_DIR/tests/segment/probes/heaps

# start_heaps SCENARIO [TUNABLES]
start_heaps() {
    start_probe env LD_PRELOAD="$LIBRARY" GLIBC_TUNABLES="${2:-}" "$HEAPS" "$1"
    look
}

expect_four_stacks() {
    expect_between "$(figure .platform.ThreadStack.bytes)" $((2 * MIB)) $((2 * MIB + MIB / 4)) ThreadStack
}

expect_arenas_explained() {
    start_heaps arenas "$@"
    expect_explained
    expect_near .default.Heap.bytes 154.4
    expect_near .platform.FMalloc.bytes 155.5
    expect_four_stacks
    expect_figure .warnings '[]'
}

test_the_arenas_of_threads_are_fmalloc() {
    expect_arenas_explained
}

test_so_are_heaps_that_are_laid_out_for_huge_pages() {
    grep -Eq '^HugePages_Total: +0$' /proc/meminfo || skip "huge pages would be outside RSS"
    expect_arenas_explained glibc.malloc.hugetlb=2
}

# By shapes alone, the full heap of 64 MiB is lost where the kernel has merged it with large blocks, as it may since glibc 2.39.
test_so_are_those_of_a_process_without_the_tracker() {
    start_probe "$HEAPS" arenas
    look
    expect_figure .platform.FMalloc.estimate true
    expect_near ".platform.FMalloc.bytes | if . < 80 * $MIB then . + 64 * $MIB else . end" 115.5
}

test_a_stack_where_a_heap_was_is_a_stack() {
    start_heaps stacks_after_heaps
    expect_four_stacks
}

test_blocks_that_move_during_a_reading_have_an_owner() {
    start_heaps moving_blocks
    for _ in {1..100}; do
        look
        expect_between "$(figure .platform.Untracked.bytes)" 0 "$MIB" Untracked
    done
}

run_tests
