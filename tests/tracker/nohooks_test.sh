#!/bin/bash
# libllm-nohooks, under an engine that is loaded by dlopen.
# shellcheck source=tests/tracker/lib.sh
. "$SOURCE_DIR/tests/tracker/lib.sh"

readonly VARIANT=$BUILD_DIR/.libs/libllm-nohooks.so

# build_engine FLAG...
build_engine() {
    local compile=(cc -std=gnu11 -O1 -fno-builtin -pthread -I"$SOURCE_DIR/include") from=$SOURCE_DIR/tests/tracker/probes
    need cc
    "${compile[@]}" "$from/loader.c" -ldl -o loader
    "${compile[@]}" "$from/engine.c" -shared -fPIC "$@" -L"${VARIANT%/*}" -Wl,-rpath,"${VARIANT%/*}" -lllm-nohooks \
        -o engine.so
}

test_it_exports_the_api_alone() {
    # Attaching is for the hooks.
    diff <(grep '^llm_' "$SOURCE_DIR/tests/project/exports.txt" | grep -vx llm_attach_ | sort) <(exported_symbols "$VARIANT" | sort) ||
        fail "'<' is only in exports.txt, and '>' only in the library"
}

test_it_needs_no_room_in_static_tls() {
    local fixed_offset='R_.*(TPOFF|TPREL)'
    expect_match "$(readelf --wide --relocs "$LIBRARY")" "$fixed_offset"
    expect_no_match "$(readelf --wide --relocs "$VARIANT" | grep -v DTP)" "$fixed_offset"
}

test_a_plugin_counts_on_older_threads_and_through_dlclose_and_fork() {
    build_engine
    start_probe ./loader ./engine.so -LLM
    look
    expect_tag Engine/Objects $((8 * MIB + 400)) 8
    expect_figure '[.default.Heap.blocks, .frames]' '[8,2]'
    expect_match "$(llmtop exec "$probe" 'stat dumpframe 1')" 'Tick +1 '

    tell_probe unload, load again and free
    look
    expect_tag Engine/Objects $((6 * MIB + 400)) 7
    expect_losses '{}'

    tell_probe fork
    probe=$REPLY look
    expect_tag Engine/Objects $((4 * MIB + 400)) 6
    look
    expect_tag Engine/Objects $((6 * MIB + 400)) 7
    stop_probe
    expect_equal "$(segments)" 0 segments
}

test_the_console_says_what_it_cannot_see() {
    build_engine
    start_probe ./loader ./engine.so -LLM
    look
    expect_figure '.warnings | length' 1
    expect_match "$(figure '.warnings[0]')" '^libllm-nohooks counts only what the program reports'
    expect_figure ".platform.Untracked.bytes >= $((8 * MIB))" true
}

test_arenas_that_are_reported_leave_untracked() {
    build_engine -DREPORTS_ARENAS
    start_probe ./loader ./engine.so -LLM
    look
    expect_figure ".platform.FMalloc.bytes >= $((8 * MIB)) and .default.FMallocUnused.bytes >= 0" true
    local before
    before=$(figure .platform.FMalloc.bytes)
    tell_probe unload, load again and free
    look
    expect_between $((before - $(figure .platform.FMalloc.bytes))) $((3 * MIB / 2)) $((5 * MIB / 2)) "the fall in FMalloc"
    expect_losses '{}'
}

test_it_is_off_until_asked() {
    build_engine
    start_probe ./loader ./engine.so
    [ ! -e "$LLM_DIR" ] || fail "it made its folder"
    stop_probe

    build_engine -DLLM_AUTO_ENABLE
    start_probe ./loader ./engine.so
    look
    expect_tag Engine/Objects $((8 * MIB + 400)) 8
}

test_llmtop_run_puts_libllm_in_its_place() {
    build_engine
    start_probe llmtop run --headless -- ./loader ./engine.so
    look
    expect_equal "$(segments)" 1 segments
    expect_tag Engine/Objects $((8 * MIB + 400)) 8
    expect_tag Malloc 2000 2
    expect_no_match "$(figure '.warnings[]')" nohooks
}

run_tests
