#!/bin/bash
# What is shown where a function has no name, or where its name says nothing.

# shellcheck source=tests/symbols/common.sh
source "$SOURCE_DIR/tests/symbols/common.sh"
# shellcheck source=tests/console/tmux.sh
source "$SOURCE_DIR/tests/console/tmux.sh"

start_tracked() {
    start_probe env LD_PRELOAD="$BUILD_DIR/.libs/libllm.so" "$@"
    look "$probe"
}

# expect_runtime_heap NAME LEAST: it holds nine tenths of all mappings, and at least so many MiB.
expect_runtime_heap() {
    local all
    all=$(ask .default.Mappings.bytes)
    expect_between "$all" $(($2 << 20)) $((1 << 30)) Mappings
    # shellcheck disable=SC2016 # jq's variable
    expect_between "$(ask --arg row "$1" '.platform_sets.Functions[$row].bytes')" $((all * 9 / 10)) "$all" "$1"
}

test_a_nameless_function_is_shown_with_its_nearest_named_caller() {
    build_plugin libplug.so -s
    start_shop
    tell_probe ./libplug.so
    look "$probe"
    expect_equal "$(ask '.sets.Functions | with_entries(select(.value.caller)) | map([.bytes, .caller])[] | join(" ")')" \
        "70000 plugin_entry"
    expect_match "$(llmtop exec "$probe" 'stat llm')" 'libplug\.so\+0x[0-9a-f]+ under plugin_entry'
    expect_equal "$(ask -c .warnings)" '[]' "the warnings about a small part of the heap"
}

test_a_narrow_window_keeps_the_caller() {
    build_plugin libplugin-with-a-long-name.so -s
    start_shop
    tell_probe ./libplugin-with-a-long-name.so
    open_shell
    enter "llmtop $probe"
    see '\+0x[0-9a-f]+ under plugin_entry'
}

test_a_heap_without_names_gets_one_warning_whose_remedy_works() {
    mkdir debug
    cp "$(command -v shop)" debug/
    strip -o program debug/shop
    start_shop ./program
    tell_probe large
    llmtop record "$probe" --count 1 -o run.llm
    for target in "$probe" run.llm; do
        look "$target"
        expect_equal "$(ask '.warnings | length')" 1 "warnings"
        expect_match "$(ask '.warnings[]')" 'no names, as program is stripped; .* --symbols DIR'
        look "$target" --symbols debug
        expect_equal "$(ask -c .warnings)" '[]'
    done
}

start_python() {
    need /usr/bin/python3
    start_tracked /usr/bin/python3 -c 'import os, sys
kept = [[i] for i in range(300000)]
print(os.getpid(), flush=True)
sys.stdin.read()'
}

test_the_arenas_of_python_are_its_heap() {
    start_python
    expect_runtime_heap 'Python heap' 20
    llmtop record "$probe" --count 1 -o run.llm
    look run.llm
    expect_runtime_heap 'Python heap' 20
}

test_a_runtimes_heap_takes_a_rule_and_can_be_looked_through() {
    start_python
    echo 'function Python?heap = Objects' >rules
    look "$probe" --rules rules
    expect_between "$(ask .platform.Objects.bytes)" $((20 << 20)) $((1 << 30))
    look "$probe" --alloc-fn 'Python heap'
    expect_equal "$(ask '.platform_sets.Functions["Python heap"]')" null
}

test_the_spaces_of_v8_are_its_heap() {
    need node
    start_tracked node -e 'const kept = Array.from({length: 500000}, (_, id) => ({id}));
        console.log(String(process.pid)); process.stdin.on("data", () => kept);'
    expect_runtime_heap 'V8 heap' 20
}

# Debian's build is stripped, and uses cgo.
test_a_stripped_go_program_has_its_heap() {
    local exporter=${UNPACKED_DIR:-$BUILD_DIR/unpacked}/usr/bin/prometheus-node-exporter
    need "$exporter"
    llmtop run --headless --stacks '*' --save run.llm -- "$exporter" --version >/dev/null 2>&1
    look run.llm
    expect_equal "$(ask -c '.platform_sets.Functions | keys')" '["Go heap"]'
}

run_tests
