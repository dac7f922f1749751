#!/bin/bash
# --graphics beside drawing: what it loads, and what llmtop says where it sees nothing.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/graphics/lib.sh"
# shellcheck source=../console/tmux.sh
source "$SOURCE_DIR/tests/console/tmux.sh"

test_a_program_that_draws_nothing_runs_and_is_told_of() {
    need_graphics
    expect_status 3 llmtop run --headless --graphics -- sh -c 'cat /proc/self/maps; exit 3'
    expect_no_match "$(cat out)" 'lib(GL|EGL|vulkan|X11)'
    expect_match "$(cat err)" 'saw no frame'
}

test_without_the_library_the_program_runs_and_the_remedy_is_named() {
    cp "$LIBRARY" .
    LLM_LIBRARY=./libllm.so.0 expect_status 0 llmtop run --headless --graphics -- echo ran
    expect_equal "$(cat out)" ran
    expect_match "$(cat err)" 'runs without --graphics: .*libvulkan-dev'
    expect_no_match "$(cat err)" 'saw no frame'
}

test_the_library_exports_two_functions() {
    need_graphics
    expect_equal "$(exported_symbols "$BUILD_DIR/.libs/libllm-graphics.so" | sort | xargs)" 'dlsym llm_graphics_negotiate'
}

test_dlsym_still_knows_its_caller() {
    need_graphics
    build overlay -shared -fPIC
    # shellcheck disable=SC2016 # for the inner shell
    LD_PRELOAD=$PWD/overlay expect_status 0 llmtop run --headless --graphics -- bash -c 'echo "$PPID"'
    expect_match "$(cat err)" 'found the next'
    expect_no_match "$(cat err)" 'found itself'
}

test_a_program_with_a_sanitizer_starts() {
    need_graphics
    echo 'int main(void) { return 7; }' | cc -fsanitize=address -xc - -o sanitized
    ASAN_OPTIONS=detect_leaks=0 expect_status 7 setarch -R llmtop run --headless --graphics -- ./sanitized
}

test_an_inner_run_without_the_flag_drops_the_library() {
    need_graphics
    expect_status 0 llmtop run --headless --graphics -- sh -c 'llmtop run --headless -- cat /proc/self/maps; exit'
    expect_no_match "$(cat out)" libllm-graphics
}

test_a_descendant_that_drops_the_tracker_still_starts() {
    need_graphics
    # shellcheck disable=SC2016 # for the inner shell
    expect_status 0 llmtop run --headless --graphics -- sh -c 'LD_PRELOAD=${LD_PRELOAD#*:} cat /proc/self/maps; exit'
    expect_match "$(cat out)" libllm-graphics
}

test_the_installed_product_finds_its_library_and_its_layer() {
    need vkcube
    start_display
    env -u MAKEFLAGS make -s -C "$BUILD_DIR" install DESTDIR="$PWD/stage" prefix=/elsewhere &>make.log ||
        fail "$(cat make.log)"
    "$(find stage -path '*/bin/llmtop')" run --headless --graphics --save run.llm -- vkcube --c 3 --width 64 --height 64
    probe=run.llm look
    expect_figure .frames 3
}

test_the_console_suggests_the_flag_only_where_it_is_missing() {
    start_scene gl_scene egl
    take buffers
    mkfifo silence
    LLM_OPTIONS=-LLM ./gl_scene egl >plain.pid <>silence 8>&- &
    on_exit "kill $!"
    wait_until test -s plain.pid
    open_shell
    enter "clear; llmtop $(cat plain.pid); clear; llmtop $probe"
    see "'llmtop run --graphics' adds"
    press q
    see "gl_scene $probe"
    see '  GPU ~<?0'
    lacks 'llmtop run --graphics'
}

run_tests
