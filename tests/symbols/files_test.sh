#!/bin/bash
# Where names come from: a module's file, debug files, the process, a recording and --symbols.

# shellcheck source=tests/symbols/common.sh
source "$SOURCE_DIR/tests/symbols/common.sh"

expect_named() {
    expect_exact .sets.Functions fill_cache 70000
    expect_no_match "$(ask '.warnings[]')" 'not the build'
}

expect_unnamed() {
    expect_match "$(ask '.sets.Functions | keys[]')" '^libplug\.so\+0x[0-9a-f]+$'
    expect_no_match "$(functions)" 'fill_cache|impostor'
}

test_an_unloaded_plugin_of_a_dead_process_has_names() {
    build_plugin libplug.so
    dead_shop ./libplug.so direct
    look "$dead"
    expect_named
    expect_exact .sets.Functions keep_direct 500000

    rm libplug.so
    look "$dead"
    expect_unnamed
    expect_match "$(ask '.warnings[]')" 'libplug.so cannot be found.*--symbols'
}

test_a_stripped_function_is_one_row_and_not_its_neighbour() {
    build_plugin libplug.so
    start=$(nm libplug.so | sed -n 's/^0*\(.*\) t fill_cache$/\1/p')
    strip libplug.so
    dead_shop ./libplug.so
    look "$dead"
    expect_exact .sets.Functions plugin_before 1000
    expect_exact .sets.Functions "libplug.so+0x$start" 70000
}

test_a_rebuilt_file_gives_a_warning_and_no_names() {
    for flag in -Wl,--build-id -Wl,--build-id=none; do
        build_plugin libplug.so $flag
        dead_shop ./libplug.so
        look "$dead"
        expect_named
        build_plugin libplug.so $flag -DHIDDEN=impostor
        touch -d 2001-01-01 libplug.so
        look "$dead"
        expect_unnamed
        expect_match "$(ask '.warnings[]')" 'libplug.so is not the build.*--symbols'
    done
}

test_a_live_program_keeps_its_names_when_its_file_is_replaced() {
    cp "$BUILD_DIR/tests/symbols/shop" program
    start_shop ./program
    tell_each direct
    rm program
    cp "$BUILD_DIR/tests/symbols/containers" program
    look "$probe"
    expect_exact .sets.Functions keep_direct 500000
    expect_no_match "$(ask '.warnings[]')" 'not the build'
}

test_a_recording_keeps_its_names_when_the_files_are_gone() {
    build_plugin libplug.so
    cp "$BUILD_DIR/tests/symbols/shop" program
    save a.llm ./program ./libplug.so medium
    rm program libplug.so
    look a.llm
    expect_named
    expect_equal "$(ask .sets.Functions.keep_medium.bytes)" 6000000
}

test_symbols_names_a_stripped_library_later() {
    build_plugin unstripped/arm64/any-name
    build_plugin other/libplug.so -DHIDDEN=impostor
    strip -o libplug.so unstripped/arm64/any-name
    save a.llm shop ./libplug.so
    rm libplug.so
    look a.llm
    expect_unnamed
    expect_equal "$(functions | grep -c '^libplug')" 1 "rows of the unnamed function"
    look a.llm --symbols other
    expect_unnamed
    expect_match "$(ask '.warnings[]')" 'not the build'
    look a.llm --symbols other --symbols unstripped
    expect_named

    llmtop record a.llm --symbols unstripped -o named.llm
    look named.llm
    expect_named
}

test_a_recorded_warning_goes_once_the_file_is_found() {
    build_plugin kept/libplug.so
    cp kept/libplug.so .
    dead_shop ./libplug.so
    rm libplug.so
    llmtop record "$dead" -o a.llm
    look a.llm
    expect_match "$(ask '.warnings[]')" 'cannot be found'
    look a.llm --symbols kept
    expect_named
    expect_no_match "$(ask '.warnings[]')" 'cannot be found'
}

test_symbols_finds_a_library_with_no_build_id_by_its_name() {
    build_plugin unstripped/libplug.so -Wl,--build-id=none
    strip -o libplug.so unstripped/libplug.so
    save a.llm shop ./libplug.so
    look a.llm --symbols unstripped
    expect_named
}

test_a_debug_link_is_followed_if_its_file_matches() {
    for flag in -Wl,--build-id -Wl,--build-id=none; do
        build_plugin libplug.so $flag
        mkdir -p .debug
        objcopy --only-keep-debug libplug.so .debug/plug.dbg
        objcopy --strip-all --add-gnu-debuglink=.debug/plug.dbg libplug.so
        dead_shop ./libplug.so
        look "$dead"
        expect_named
        build_plugin .debug/plug.dbg $flag -DHIDDEN=impostor
        look "$dead"
        expect_unnamed
    done
}

test_one_name_in_two_modules_gives_two_rows() {
    build_plugin libplug.so
    build_plugin libother.so -O1
    dead_shop ./libplug.so ./libother.so
    look "$dead"
    expect_exact .sets.Functions fill_cache 70000
    expect_exact .sets.Functions 'fill_cache (libother.so)' 70000
}

test_a_plugin_without_a_build_id_may_be_loaded_more_often_than_there_are_modules() {
    local loads
    mapfile -t loads < <(yes ./libplug.so | head -n 5000)
    build_plugin libplug.so -Wl,--build-id=none
    dead_shop "${loads[@]}"
    look "$dead"
    expect_exact .sets.Functions plugin_before 5000000
}

test_a_frame_has_its_file_and_line() {
    cp "$BUILD_DIR/tests/symbols/shop" program
    save a.llm ./program direct
    rm program
    expect_match "$(frames a.llm)" "^keep_direct .*/shop.c:$(line_of 'the direct call' shop.c)\$"
}

test_inlined_code_has_the_line_of_its_call() {
    need c++ clang++
    for compiler in c++ clang++; do
        $compiler -O2 -g -fno-optimize-sibling-calls -pthread -o program "$probes/containers.cpp"
        save a.llm ./program
        expect_match "$(frames a.llm)" "load_terrain.* .*containers.cpp:$(line_of 'the inlined call' containers.cpp)\$"
    done
}

test_a_missing_folder_of_symbols_is_refused() {
    expect_status 2 llmtop dump --json 1 --symbols nowhere
    expect_match "$(cat err)" "cannot look for symbols in 'nowhere'"
}

run_tests
