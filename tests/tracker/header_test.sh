#!/bin/bash
# The public headers under each compiler and language, switched on, auto-enabled and compiled out.
# shellcheck source=tests/tracker/lib.sh
. "$SOURCE_DIR/tests/tracker/lib.sh"

builds_and_prints() {
    compile everything.c -o everything "${@:2}"
    expect_equal "$(LD_LIBRARY_PATH=${LIBRARY%/*} ./everything)" "$1"
}

# expect_output OUTPUT FLAG...
expect_output() {
    for_each_compiler builds_and_prints "$@"
}

test_linked_it_is_off_until_llm_init() {
    expect_output 'active 0, then 1; evaluated 2' -L"${LIBRARY%/*}" -lllm
}

test_auto_enable_has_it_on_from_the_start() {
    expect_output 'active 1, then 1; evaluated 2' -DLLM_AUTO_ENABLE -L"${LIBRARY%/*}" -lllm
    expect_output 'active 0, then 1; evaluated 2' -DLLM_AUTO_ENABLE=0 -L"${LIBRARY%/*}" -lllm
}

test_compiled_out_it_needs_no_library_and_evaluates_no_scope() {
    expect_output 'active 0, then 0; evaluated 0' -DLLM_ENABLED=0 -DLLM_AUTO_ENABLE -O2
    expect_no_match "$(nm everything)" llm_
}

run_tests
