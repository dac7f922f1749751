#!/bin/bash
# Memory that does not come through malloc's usual binding is counted, or else the figures say that it is not.
# shellcheck source=tests/hook/lib.sh
. "$SOURCE_DIR/tests/hook/lib.sh"

# observe_bypass SCENARIO [ALLOCATOR]
observe_bypass() {
    compile plugin.so probes/bypass.c -DPLUGIN -DLLM_ENABLED=0 -shared -fPIC
    observe env LD_PRELOAD="$LIBRARY ${2:-}" bypass "$1"
}

# Only its loader has deep binding and dlmopen.
need_glibc() {
    [ "$LIBC" = glibc ] || skip "$LIBC's loader cannot do that"
}

expect_no_warning() {
    expect_figure .warnings '[]'
}

# library_with FUNCTION LIBRARY: the real one where it is new enough, and else the stand-in.
library_with() {
    if grep -qs "$1" /usr/lib/*/"$2"; then
        echo "$2"
    else
        compile libnewer.so probes/newer_allocator.c -shared -fPIC
        echo "$PWD/libnewer.so"
    fi
}

test_a_deep_bound_plugins_memory_counts() {
    need_glibc
    observe_bypass deep_plugin_takes
    expect_tag Plugin $((8 * MIB + 1000)) 11
    expect_figure .platform.Plugin.reserved "$MIB"
    expect_figure '.sets.Modules["plugin.so"].bytes' $((8 * MIB + 1000))
    expect_no_warning
}

test_a_deep_bound_plugin_counts_beside_another_allocator() {
    need_glibc
    need_library libjemalloc.so.2
    observe_bypass deep_plugin_takes libjemalloc.so.2
    expect_tag Plugin $((8 * MIB + 1000)) 11
    expect_losses '{}'
}

test_a_deep_bound_plugin_may_free_the_hosts_blocks() {
    need_glibc
    observe_bypass deep_plugin_releases
    expect_tag Host 0 0
    expect_no_warning
}

test_malloc_from_libcs_own_handle_counts() {
    need_glibc
    observe_bypass through_libcs_handle
    expect_tag Handle 300 1
}

test_another_link_namespace_is_named() {
    need_glibc
    observe_bypass another_namespace
    expect_warning dlmopen
}

test_sbrk_is_the_programs_own_mapping() {
    observe_bypass grow_break
    expect_figure '[.platform.Break.bytes, .platform.Break.reserved]' "[$((24 * MIB)),$((24 * MIB))]"
    expect_figure '.platform_sets.Functions.grow_break.bytes' $((24 * MIB))
    expect_between "$(figure .default.FMallocUnused.bytes)" 0 $((MIB / 2)) FMallocUnused
}

test_a_heap_that_is_destroyed_whole_leaves_no_blocks() {
    need_library "$MIMALLOC"
    observe_bypass destroy_heap "$MIMALLOC"
    expect_tag Destroyed 0 0
    expect_tag Spared 700 1
    expect_losses '{}'
}

test_the_reset_of_an_arena_is_named() {
    need_library libjemalloc.so.2
    observe_bypass reset_arena libjemalloc.so.2
    expect_no_warning
    tell_probe go
    look
    expect_warning arena
}

test_mimallocs_newer_calls_count() {
    observe_bypass newer_mimalloc_calls "$(library_with mi_theap_wmalloc_small "$MIMALLOC")"
    expect_tag Kept 5040 4
    expect_tag Freed 0 0
    expect_no_warning
}

test_tcmallocs_newer_calls_count() {
    observe_bypass newer_tcmalloc_calls "$(library_with tc_free_aligned_sized libtcmalloc_minimal.so.4)"
    expect_tag Freed 0 0
    expect_no_warning
}

test_the_use_of_an_unknown_entry_point_is_named() {
    observe_bypass unknown_call "$(library_with mi_future_alloc "$MIMALLOC")"
    expect_no_warning
    tell_probe go
    look
    expect_warning 'entry point'
}

test_a_child_of_another_libc_starts() {
    need musl-gcc python3
    echo 'int main(void) { return 7; }' | musl-gcc -xc -o foreign -
    expect_status 7 llmtop run --headless -- sh -c './foreign; exit $?'
    expect_status 7 llmtop run --headless -- env PATH="/nowhere:$PWD" foreign
    expect_status 7 llmtop run --headless -- python3 -c \
        'import os; exit(os.waitstatus_to_exitcode(os.waitpid(os.posix_spawn("foreign", ["foreign"], os.environ), 0)[1]))'
}

run_tests
