#!/bin/bash
# The blocks that a scan starts from are the program's own, by its ledger and by malloc's sums. .ci/releases runs this on
# newer releases of glibc too.
# shellcheck source=tests/scan/common.sh
. "$SOURCE_DIR/tests/scan/common.sh"

[ "$(uname -m)" = x86_64 ] || skip "only a process on x86-64 can be frozen"

readonly HERE=$BUILD_DIR/tests/scan/blocks LIBRARY=$BUILD_DIR/.libs/libllm.so
readonly SHAPES=$HERE/shapes MIB=1048576 NO_TCACHE=glibc.malloc.tcache_count=0

# start_shapes STEP...: under $tunables and $preload.
start_shapes() {
    start_probe env GLIBC_TUNABLES="${tunables:-}" LD_PRELOAD="${preload:-}" "$SHAPES" "$@"
}

start_tracked() {
    preload="$LIBRARY ${preload:-}" start_shapes "$@"
    segment=$(find "$LLM_DIR" -type f -name "*$probe*")
}

list() {
    "$HERE/list_blocks" "$probe" ${segment:+"$segment"} >listed
}

sum() {
    awk -v name="$1" '$1 == name { print $2 }' listed
}

expect_at_least() {
    awk '$1 == "block" { print $2, $3 }' listed | sort >found
    expect_equal "$(sort "$1" | comm -23 - found | head -3)" "" "missing blocks"
}

# expect_blocks LEDGER OTHERS: each thread has one block that is libc's.
expect_blocks() {
    expect_at_least "$1"
    expect_equal "$(sort "$1" | comm -13 - found | wc -l)" "$2" "other blocks"
}

threads_among() {
    grep -c '^+' < <(printf '%s\n' "$@") || true
}

expect_walk() {
    start_shapes "$@"
    list
    expect_blocks usable "$(threads_among "$@")"
    stop_probe
}

expect_tracked_walk() {
    start_tracked "$@"
    list
    expect_blocks requested "$(threads_among "$@")"
    stop_probe
}

expect_refusal() {
    expect_status 2 "$HERE/list_blocks" "$probe" ${segment:+"$segment"}
    expect_match "$(cat err)" "$1"
}

# expect_near ACTUAL EXPECTED PERMILLE WHAT
expect_near() {
    expect_between "$1" $(($2 - $2 * $3 / 1000)) $(($2 + $2 * $3 / 1000)) "$4"
}

test_a_heap_that_was_never_used_is_empty() {
    expect_walk
}

test_the_main_arena_has_the_programs_blocks() {
    expect_walk churn
}

test_so_have_the_arenas_of_threads() {
    expect_walk +churn churn +fill_heaps +churn
}

test_so_have_threads_that_share_one() {
    tunables=glibc.malloc.arena_max=1 expect_walk +churn +churn churn
}

test_so_has_a_main_arena_that_sbrk_has_failed() {
    expect_walk block_break churn map_chunks fill_heaps
}

test_so_has_one_with_others_memory_inside() {
    expect_walk churn call_sbrk call_sbrk call_sbrk
    expect_walk call_sbrk call_sbrk
}

test_mapped_chunks_are_found_among_other_mappings() {
    expect_walk map_chunks +map_chunks
    expect_walk resize_mapped_chunks
}

test_a_block_may_have_more_than_4_gib() {
    "$SHAPES" add_huge </dev/null >/dev/null || skip "the kernel refuses that much"
    expect_walk churn add_huge add_huge map_chunks
    expect_tracked_walk churn add_huge map_chunks
}

test_tunables_change_nothing() {
    local tunable
    for tunable in hugetlb=1 hugetlb=2 perturb=165 mxfast=0 tcache_count=0 tcache_count=1000 tcache_max=64 \
        tcache_max=65536 mmap_max=0 mmap_threshold=4096 top_pad=0; do
        tunables=glibc.malloc.$tunable expect_walk churn +fill_heaps resize_mapped_chunks
    done
}

test_a_child_does_not_hold_what_its_parents_threads_had_cached() {
    expect_walk churn +churn +churn go_on_in_child churn
}

test_the_sums_are_mallocs_own() {
    tunables=$NO_TCACHE start_shapes churn +fill_heaps +churn
    list
    expect_equal $(($(sum bytes) + $(sum headers))) "$(cat in_use)" "bytes in use"
}

# expect_own_sums INPUT COMMAND...: the input makes it print its first line. Nothing is mapped, since the end of such a
# chunk counts only while it is resident.
expect_own_sums() {
    need "$2"
    rm -f in in_use ready
    mkfifo in
    GLIBC_TUNABLES=$NO_TCACHE:glibc.malloc.mmap_max=0 LD_PRELOAD=$HERE/.libs/libtellsums.so "${@:2}" <in >ready &
    probe=$!
    exec 8>in
    on_exit 'exec 8>&-'
    echo "$1" >&8
    wait_until test -s ready
    wait_until grep -q '^State:.S' "/proc/$probe/status"
    list
    kill -USR2 "$probe"
    wait_until test -s in_use
    expect_equal $(($(sum bytes) + $(sum headers))) "$(cat in_use)" "bytes in use in $2"
    exec 8>&-
    wait "$probe" || true
}

# shellcheck disable=SC2016 # for the programs
test_so_are_those_of_real_programs() {
    expect_own_sums 'for i in {1..9999}; do a[i]=$i$i; ((i % 3)) || unset "a[i / 2]"; done; echo' bash
    expect_own_sums '' perl -e '$h{$_} = "x" x ($_ % 500) for 1..50000; delete $h{3 * $_} for 1..9999; $| = 1; print; <>; print 1; <>'
    expect_own_sums '' python3 -uc 'import os; a = [bytes(i) for i in range(5000)][::3]; input(); print(); os.read(0, 1)'
    expect_own_sums '' lua5.4 -e 't = {} for i = 1, 99999 do t[i % 30000] = {i .. ""} end io.read() print() io.flush() io.read()'
    expect_own_sums 'create table t as select randomblob(value % 300) from generate_series(1, 50000); select 1;' sqlite3
}

stop_busy_probe() {
    [ -z "$probe" ] || kill "$probe"
    probe=
}

test_a_busy_heap_is_read_between_two_calls() {
    local step
    for step in stay_busy start_busy_threads; do
        start_shapes churn "$step"
        on_exit stop_busy_probe
        for _ in {1..20}; do
            list
        done
        stop_busy_probe
    done
}

expect_releasable() {
    start_shapes "$@"
    list
    tell_probe trim
    expect_between "$REPLY" "$MIB" $((100 * MIB)) "released"
    expect_near "$(sum releasable)" "$REPLY" 5 "releasable after $*"
    list
    expect_equal "$(sum releasable)" 0 "releasable after the trim"
    stop_probe
}

test_releasable_is_what_malloc_trim_then_releases() {
    expect_releasable pin_end
    expect_releasable pin_some churn
    expect_releasable free_small_blocks
    expect_releasable +pin_some +free_small_blocks
    expect_releasable block_break pin_end
}

test_small_blocks_pin_the_free_memory_between_them() {
    start_tracked pin_all
    list
    local by_keys
    by_keys=$(awk '$1 == "block" && $3 == 23 { is_key[$4] } $1 == "pinned_by" && $2 in is_key { sum += $3 }
        END { print sum }' listed)
    expect_between "$(sum releasable)" 0 $((MIB / 4)) releasable
    expect_near "$(sum pinned)" $((6000 * 4016)) 1 pinned
    expect_near "$by_keys" $((6000 * 4016)) 1 "pinned by the keys"
    expect_equal "$(llmtop scan "$probe" --json | jq -r '.unused.pinned_by | to_entries | max_by(.value.bytes).key')" \
        add_session_key "the function that pins most"
}

test_the_three_parts_and_the_blocks_are_the_resident_heap() {
    start_tracked pin_some free_small_blocks
    list
    local resident
    resident=$(awk '/\[heap\]/ { found = 1 } found && $1 == "Rss:" { sum += $2; found = 0 } END { print sum * 1024 }' \
        "/proc/$probe/smaps")
    expect_equal $(($(sum bytes) + $(sum releasable) + $(sum pinned) + $(sum headers))) "$resident" "resident bytes"
}

test_the_tracker_gives_requested_sizes_and_origins() {
    expect_tracked_walk churn +fill_heaps map_chunks resize_mapped_chunks
    expect_equal "$(awk '$1 == "block" && $4 == 0' listed | wc -l)" 0 "blocks with no origin"
}

test_it_may_have_redirected_libcs_symbols() {
    start_tracked churn load_plugin churn
    list
    expect_at_least requested
}

test_only_the_tracker_tells_a_false_header_from_a_true_one() {
    start_shapes churn call_sbrk_with_false_header
    expect_refusal "has called sbrk itself.*llmtop run"
    stop_probe
    expect_tracked_walk churn call_sbrk_with_false_header call_sbrk
}

test_other_allocators_need_the_tracker() {
    local name library
    for name in libjemalloc libtcmalloc_minimal libmimalloc; do
        library=$(installed_library "$name")
        segment=
        preload=$library start_shapes churn
        expect_refusal "uses the malloc in $name.*llmtop run"
        stop_probe
        preload=$library start_tracked churn +churn
        list
        expect_at_least requested
        expect_between "$(sort requested | comm -13 - found | wc -l)" 1 8 "other blocks under $name"
        stop_probe
    done
}

# build_shapes ARGUMENT...
build_shapes() {
    cc -D_GNU_SOURCE -pthread "$SOURCE_DIR/tests/scan/blocks/shapes.c" -o shapes "$@" 2>/dev/null ||
        skip "cannot build with $*"
}

test_a_stub_for_free_is_no_allocator() {
    echo 'void free(void *); void *address_of_free(void) { return free; }' >stub.c
    build_shapes -fno-pie -no-pie stub.c
    start_probe ./shapes churn
    list
    expect_blocks usable 0
    stop_probe
    start_probe env LD_PRELOAD="$(installed_library libjemalloc)" ./shapes churn
    expect_refusal "uses the malloc in libjemalloc"
}

test_a_static_program_is_refused() {
    build_shapes -static
    start_probe ./shapes churn
    expect_refusal "no shared C library.*link it dynamically"
}

test_so_is_one_with_a_sanitizer() {
    build_shapes -fsanitize=address
    start_probe ./shapes
    expect_refusal "uses the malloc in .*without a sanitizer"
}

test_so_is_one_with_musl() {
    need musl-gcc
    printf '%s\n' 'int main(void) { dprintf(1, "%d\n", getpid()); return getchar() != EOF; }' >wait.c
    musl-gcc -include stdio.h -include unistd.h wait.c -o wait
    start_probe ./wait
    expect_refusal "does not use a 64-bit glibc.*llmtop run"
}

test_so_is_a_damaged_heap() {
    start_shapes overrun_block
    expect_refusal "inconsistent: a broken header of a block at 0x"
    stop_probe
    start_shapes write_to_freed_block
    expect_refusal "inconsistent: a broken list of a thread's free blocks at 0x"
}

test_a_message_never_shows_what_damaged_the_heap() {
    start_shapes +write_to_header_of_heap
    expect_refusal "inconsistent: a broken header of a heap"
    expect_no_match "$(cat err)" "$(printf hunter2 | od -An -t x8 | tr -d ' ' | cut -c 3-)"
}

run_tests
