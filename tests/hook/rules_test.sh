#!/bin/bash
# The rules by which the tracker lives in someone else's process, where a program cannot check them from within.
# shellcheck source=tests/hook/lib.sh
. "$SOURCE_DIR/tests/hook/lib.sh"

readonly ALLOCATORS=('' libjemalloc.so.2 "$MIMALLOC" libtcmalloc_minimal.so.4)

# expect_same_when_tracked COMMAND...: it prints the same of $probe with the tracker on as with it off.
expect_same_when_tracked() {
    local untracked
    start_probe rules ordinary
    untracked=$("$@")
    stop_probe
    exec 9<&- # or the next probe would inherit it
    observe rules ordinary -LLMTAGSETS=Assets
    expect_equal "$("$@")" "$untracked" "$*"
}

threads_and_signals() {
    grep -E '^(Threads|Sig(Blk|Ign|Cgt)):' "/proc/$probe/status"
    [ ! -e "/proc/$probe/timers" ] || cat "/proc/$probe/timers"
}

descriptors() {
    ls "/proc/$probe/fd"
}

test_it_has_no_thread_timer_or_signal_handler() {
    expect_same_when_tracked threads_and_signals
}

test_it_keeps_no_descriptor() {
    expect_same_when_tracked descriptors
}

test_it_makes_no_giant_reservation() {
    local untracked most=214
    [ "$LIBC" = glibc ] || most=310 # MiB: the map has four cells for one
    start_probe rules ordinary
    untracked=$(status_of "$probe" VmSize)
    stop_probe
    observe rules ordinary
    expect_between $(($(status_of "$probe" VmSize) - untracked)) 1 $((most * 1024)) "KiB of address space"
}

test_the_library_is_bound_at_once_never_unloaded_and_has_little_tls() {
    need readelf
    expect_match "$(readelf -d "$LIBRARY")" 'FLAGS_1.* NOW'
    expect_match "$(readelf -d "$LIBRARY")" 'FLAGS_1.* NODELETE'
    expect_match "$(readelf -d "$LIBRARY")" 'FLAGS_1.* GLOBAL' # or bionic's plug-ins would not see it
    expect_between $(($(readelf -lW "$LIBRARY" | awk '$1 == "TLS" { print $6 }'))) 1 64 "bytes of TLS"
    expect_no_match "$(readelf --dyn-syms -W "$LIBRARY")" __tls_get_addr # which may call malloc
}

observe_spied() {
    compile libspy.so probes/spy.c -shared -fPIC
    compile spied probes/spied.c "${WITH_TRACKER[@]}" -L. -lspy "-Wl,-rpath,$PWD"
    observe ./spied "$1"
}

test_each_call_reaches_its_namesake_returns_its_pointer_and_counts_once() {
    observe_spied every_call
    expect_tag Kept $((7 * 65536)) 7
    expect_losses '{}'
}

test_a_record_goes_before_its_address_can_be_used_again() {
    observe_spied reuse_during_free
    expect_tag First 0 0
    expect_tag Second $((4 * MIB + 1)) 1
    expect_losses '{}'
}

test_a_warm_scope_neither_allocates_nor_makes_a_system_call() {
    observe_spied warm_scopes
    expect_figure '.sheets["group/Game"].rows.Outer.values.calls' 100000
    expect_losses '{}'
}

test_a_failed_call_leaves_the_records_as_they_were() {
    observe rules failed_calls
    expect_tag Kept $((MIB + 100)) 2
    expect_tag Freed 0 0
    expect_figure '[.platform.Kept.reserved, .platform.Failed.reserved // 0, .default.Failed.bytes // 0]' "[$MIB,0,0]"
    expect_losses '{}'
}

test_unknown_and_missed_frees_are_counted_and_mended() {
    observe rules past_the_hooks
    expect_losses '{"UnknownFrees":3,"MissedFrees":1}'
    expect_tag Resized 0 0
    expect_tag Lost 0 0
    expect_tag Reused 190 1
    expect_warning '^3 frees matched no'
}

test_an_allocators_arenas_are_not_the_programs_mappings() {
    local allocator
    for allocator in "${ALLOCATORS[@]}"; do
        need_library "$allocator"
        observe env LD_PRELOAD="$LIBRARY $allocator" rules arenas
        expect_tag Blocks $((64 * MIB)) 1040
        expect_figure '[.platform.Own.reserved, .default.Mappings.bytes]' "[$((4 * MIB)),$((4 * MIB))]"
        expect_between "$(figure .platform.FMalloc.bytes)" $((64 * MIB)) $((96 * MIB)) "FMalloc with ${allocator:-$LIBC}"
        stop_probe
    done
}

test_a_table_that_cannot_grow_costs_records_and_no_allocation() {
    observe rules no_address_space
    expect_between "$(figure .losses.Blocks)" 1 100000 "blocks lost"
    expect_figure '.losses.Blocks + (.default.Starved.blocks // 0)' 100000
    expect_tag Recovered "$MIB" 1
    expect_warning 'went uncounted'
}

test_mlockall_does_not_fill_the_trackers_sparse_tables() {
    rules lock_memory </dev/null &>/dev/null || skip "this user may not lock memory"
    prlimit --memlock=$((256 * MIB)) true 2>/dev/null || [ "$EUID" = 0 ] || skip "this user may lock too little memory"
    observe rules lock_memory
    expect_tag Kept $((MIB + 100)) 2
    expect_between "$(figure .platform.LLMOverhead.bytes)" 1 $((8 * MIB)) LLMOverhead
    expect_between "$(du -k "$LLM_DIR" | cut -f 1)" 1 1024 "KiB in the folder"
    expect_losses '{}'
}

test_a_program_with_its_own_malloc_is_warned_of() {
    compile own probes/rules.c "$HERE/probes/spy.c" "${WITH_TRACKER[@]}" -ldl
    observe ./own ordinary
    expect_warning "another malloc"
    stop_probe
    expect_status 0 llmtop run --headless --save run.llm ./own ordinary </dev/null
    probe=run.llm look
    expect_warning "another malloc"
}

test_a_c_program_loads_a_cxx_plugin_under_each_allocator() {
    local allocator
    compile plugin.so probes/cxx_plugin.cpp -shared -fPIC
    for allocator in "${ALLOCATORS[@]}"; do
        need_library "$allocator"
        observe env LD_PRELOAD="$LIBRARY $allocator" rules load_cxx
        expect_tag Plugin $((3 * 1356)) 9
        expect_figure .warnings '[]'
        stop_probe
    done
}

test_garbage_in_the_control_block_leaves_the_totals_exact() {
    local seed
    start_probe busy -LLM
    for seed in 1 2 3; do
        scribble control $seed "$LLM_DIR/$probe"-*.llmseg
        tell_probe rest
        look
        expect_tag Kept $((seed * 60000)) $((seed * 600))
        expect_tag Passing 0 0
        expect_losses '{}'
        tell_probe work
    done
}

test_garbage_all_over_the_segment_leaves_the_program_unharmed() {
    local seed
    for seed in 1 2 3 4 5; do
        start_probe busy -LLM -LLMTAGSETS=Assets
        scribble all $seed "$LLM_DIR/$probe"-*.llmseg
        tell_probe rest
        expect_status 2 llmtop dump --json "$LLM_DIR/$probe"-*.llmseg
        stop_probe
        expect_no_files
    done
}

run_tests
