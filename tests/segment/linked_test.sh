#!/bin/bash
# Programs that bring their own malloc.

# shellcheck source=tests/segment/lib.sh
source "$SOURCE_DIR/tests/segment/lib.sh"
# shellcheck source=tests/console/tmux.sh
source "$SOURCE_DIR/tests/console/tmux.sh"

build() {
    need cc
    cc -O2 -s -o program "$SOURCE_DIR/tests/segment/probes/linked.c" "$@" -lm -pthread
}

mib_of() {
    jq "$1.bytes / 1048576 | floor" figures.json
}

test_a_linked_allocators_arenas_are_under_fmalloc_and_the_programs_mappings_are_not() {
    need cc
    [ -f "$(cc -print-file-name=libjemalloc_pic.a)" ] || need libjemalloc-dev
    build -l:libjemalloc_pic.a
    start_probe env LD_PRELOAD="$BUILD_DIR/.libs/libllm.so" ./program
    llmtop dump --json "$probe" >figures.json
    # What jemalloc maps in its constructor has no sign of malloc, and is at most two huge pages.
    expect_between "$(mib_of .platform.FMalloc)" 36 50 FMalloc
    expect_between "$(mib_of .default.Mappings)" 8 12 Mappings
    expect_equal "$(mib_of '.default["FMallocUnused/OwnMalloc"]')" "$(mib_of .platform.FMalloc)" "what is not called free"
    open_shell
    enter "llmtop $probe"
    see 'OwnMalloc +[34][0-9]\.'
}

test_a_static_program_under_run_gets_the_platform_view() {
    build -static
    open_shell
    enter "tail -f /dev/null | llmtop run -- ./program"
    see '\[3:Platform\]'
    see '^Total +(4[89]|5[0-9])\.'
    see 'statically linked'
    lacks 'start it with'
}

run_tests
