#!/bin/bash
# Every form of symbols, debug data and unwind tables gives the functions, their lines and their callers.

# shellcheck source=tests/symbols/common.sh
source "$SOURCE_DIR/tests/symbols/common.sh"

readonly NO_TABLES=(-fno-asynchronous-unwind-tables -fno-unwind-tables)

# build [FLAG]...
build() {
    need "${CC:-cc}" objcopy
    "${CC:-cc}" -O2 -fno-builtin -fno-optimize-sibling-calls -Wl,--build-id "$@" -o program "$probes/hoard.c"
}

need_x86() {
    [ "$(uname -m)" = x86_64 ] || skip "only x86-64 reads unwind tables"
}

expect_stack() {
    save a.llm --stacks '*' ./program
    expect_match "$(llmtop stacks a.llm)" ';main;stock;hoard 100000$'
}

expect_lines() {
    local function
    expect_stack
    for function in hoard stock main; do
        expect_match "$(frames a.llm)" "^$function /.*/hoard.c:$(line_of "in $function " hoard.c)\$"
    done
}

test_compressed_sections() {
    for form in zlib zlib-gnu zstd; do
        build -g
        objcopy --compress-debug-sections=$form program
        expect_lines
    done
}

test_a_compressed_debug_file() {
    build -g
    objcopy --only-keep-debug --compress-debug-sections=zstd program program.debug
    objcopy --strip-all --add-gnu-debuglink=program.debug program
    expect_lines
}

test_mini_debug_info_adds_to_the_dynamic_symbols() {
    need xz
    build -g -rdynamic
    objcopy --only-keep-debug program mini
    objcopy --strip-all --keep-symbol hoard mini
    xz mini
    objcopy --strip-all --add-section .gnu_debugdata=mini.xz program
    expect_stack

    truncate --size -20 mini.xz
    objcopy --update-section .gnu_debugdata=mini.xz program
    save a.llm --stacks '*' ./program
    expect_match "$(llmtop stacks a.llm)" ';main;stock;program\+0x[0-9a-f]+ 100000$'
}

test_debug_data_that_dwz_has_shared() {
    need dwz
    for version in 4 5; do
        build -gdwarf-$version
        cp program twin
        dwz -m shared.debug -M shared.debug program twin
        expect_lines
    done
}

test_split_dwarf() {
    for CC in cc clang; do
        for version in 4 5; do
            build -gdwarf-$version -gsplit-dwarf
            expect_lines
        done
    done
}

test_split_dwarf_without_its_dwo_file_has_the_innermost_line() {
    build -g -gsplit-dwarf
    rm ./*.dwo
    expect_stack
    expect_match "$(frames a.llm)" "^hoard /.*/hoard.c:$(line_of 'return malloc' hoard.c)\$"
}

test_dwarf_names_a_function_that_has_no_symbol() {
    build -g
    objcopy --strip-symbol hoard --wildcard --strip-symbol 'hoard.*' program
    expect_no_match "$(nm program)" hoard
    expect_lines
}

test_assembly_with_no_size_has_its_name() {
    need_x86
    cat >stub.s <<'END'
.globl stub
stub: push %rbp; mov %rsp, %rbp; mov $70000, %edi; call malloc@PLT; pop %rbp; ret
.section .init_array; .quad stub
.section .note.GNU-stack, "", @progbits
END
    build stub.s
    save a.llm ./program
    look a.llm
    expect_exact .sets.Functions stub 70000
}

test_frame_pointers_with_no_tables() {
    for CC in cc clang; do
        build "${NO_TABLES[@]}" -fno-omit-frame-pointer
        expect_stack
    done
}

test_tables_only_in_debug_frame() {
    need_x86
    for CC in cc clang; do
        build -g "${NO_TABLES[@]}" -fomit-frame-pointer
        expect_lines
    done
}

test_tables_with_no_index() {
    need_x86
    build -fomit-frame-pointer -Wl,--no-eh-frame-hdr
    expect_stack
}

# The register still holds the frame of the plug-in's caller, which would lead past that caller.
test_no_caller_is_invented_for_code_with_neither() {
    need_x86
    build_plugin libplug.so -g0 -O2 "${NO_TABLES[@]}" -fomit-frame-pointer
    save a.llm --stacks '*' shop_framed ./libplug.so
    expect_match "$(llmtop stacks a.llm)" '^Untagged;([^;]*;)?fill_cache 70000$'
}

test_the_stack_of_a_librarys_constructor_is_whole() {
    need_x86
    build_plugin libplug.so -Wl,-init,plugin_entry
    build -Wl,--no-as-needed "$PWD/libplug.so"
    save a.llm --stacks '*' ./program
    expect_match "$(llmtop stacks a.llm)" ';plugin_entry;fill_cache 70000$'
    expect_no_match "$(llmtop stacks a.llm)" 'cut short'
}

test_a_signal_handler_has_its_callers() {
    need_x86
    build
    save a.llm --stacks '*' ./program signal
    expect_match "$(llmtop stacks a.llm)" ';main;raise;.*<signal handler called>;stock;hoard 1000000$'
}

run_tests
