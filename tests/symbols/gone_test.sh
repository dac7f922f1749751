#!/bin/bash
# Modules whose path no longer leads to them, or never did.

# shellcheck source=tests/symbols/common.sh
source "$SOURCE_DIR/tests/symbols/common.sh"

need_map_files() {
    head -c 1 "$(compgen -G "/proc/$$/map_files/*" | head -n 1)" &>/dev/null ||
        skip "this user may not open a process's mapped files"
}

# elope WAY [PLUGIN]
elope() {
    start_probe env LD_PRELOAD="$BUILD_DIR/.libs/libllm.so" elope "$1" "${2:-./libplug.so}"
}

expect_all_named() {
    look "$1"
    expect_exact .sets.Functions fill_cache 70000
    expect_exact .sets.Functions in_program 300000
    expect_no_match "$(ask '.warnings[]')" 'offsets'
}

expect_line() {
    expect_match "$(frames "$1")" "^fill_cache /.*/plugin.c:$(line_of 'malloc(40000)' plugin.c)\$"
}

test_a_relative_path_outlives_chdir() {
    build_plugin sub/libplug.so
    save a.llm elope chdir sub/libplug.so
    expect_all_named a.llm
}

test_a_plugin_keeps_the_name_of_its_link() {
    build_plugin libreal.so
    ln -s libreal.so libplug.so
    save a.llm elope stay ./libplug.so
    look a.llm
    expect_exact .sets.Modules libplug.so 71000
}

test_a_program_that_the_loader_starts_is_itself() {
    build_plugin libplug.so
    program=$(type -P elope)
    save a.llm "$(readelf -l "$program" | sed -n 's/.*interpreter: \(.*\)]/\1/p')" "$program" stay ./libplug.so
    expect_all_named a.llm
    expect_between "$(ask .sets.Modules.elope.bytes)" 300000 400000
    expect_equal "$(ask .program)" elope
}

test_a_deleted_or_replaced_plugin_has_names_and_lines() {
    need_map_files
    for flag in -Wl,--build-id -Wl,--build-id=none; do
        for way in unlink replace memfd-closed; do
            build_plugin libplug.so $flag
            build_plugin impostor.so $flag -DHIDDEN=impostor
            elope $way
            expect_all_named "$probe"
            expect_line "$probe"
            stop_probe
            exec 9<&-
        done
    done
}

need_linux_5_13() {
    printf '%s\n' 5.13 "$(uname -r)" | sort --version-sort --check=quiet || skip "this kernel cannot map a deleted file again"
}

# Nothing can open the file by the time that llmtop looks.
test_a_gone_plugin_of_an_ended_process_has_names() {
    need_linux_5_13
    for way in unlink replace memfd-closed early-unlink fork; do
        build_plugin libplug.so
        build_plugin impostor.so -DHIDDEN=impostor
        elope $way
        kill -KILL "$probe"
        wait "$probe_job" 2>/dev/null || true
        wait_until has_ended "$probe"
        expect_all_named "$probe"
        exec 8>&- 9<&-
    done
}

test_a_gone_plugin_keeps_what_was_written_to_its_first_page() {
    build_plugin libplug.so
    save a.llm elope patch ./libplug.so
}

test_a_plugin_in_an_open_memfd_has_names() {
    build_plugin libplug.so
    elope memfd
    expect_all_named "$probe"
    expect_exact .sets.Modules memfd:plug 71000
    expect_line "$probe"
}

test_a_plugin_that_is_moved_after_its_first_block_has_names() {
    build_plugin libplug.so
    elope stay
    mv libplug.so elsewhere
    expect_all_named "$probe"
}

# warnings_for COUNT: of a dead process whose plug-ins are gone.
warnings_for() {
    local plugins
    mapfile -t plugins < <(seq -f './lib%g.so' "$1")
    build_plugin libplug.so
    tee "${plugins[@]}" <libplug.so >/dev/null
    dead_shop "${plugins[@]}"
    rm ./*.so
    look "$dead"
    ask '.warnings[]'
}

test_every_missing_module_is_warned_of() {
    expect_equal "$(warnings_for 9 | grep -c 'lib[0-9].so cannot be found')" 9
    warnings_for 40 >warnings
    expect_equal "$(grep -o 'lib[0-9]*\.so' warnings | sort -u | wc -l)" 40 "modules named"
    expect_between "$(wc -l <warnings)" 1 20 "warnings"
}

run_tests
