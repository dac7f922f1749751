#!/bin/bash
# Programs that others wrote, each of which reaches OpenGL in its own way.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/graphics/lib.sh"

# play COMMAND...: leaves the last snapshot in dump.json.
play() {
    expect_status 0 llmtop run --headless --graphics --save run.llm -- "$@"
    expect_no_match "$(cat err)" 'saw no frame'
    probe=run.llm look
}

check_glmark2() {
    need "$1"
    start_display
    play "$1" -s 64x64 -b texture:nframes=15
    expect_figure .frames 15
    expect_graphics Textures 0 $((512 * 512 * 4))
}

test_glmark2_on_glx() {
    check_glmark2 glmark2
}

test_glmark2_on_egl() {
    check_glmark2 glmark2-es2
}

test_sdl2() {
    start_display
    build sdl_game -lSDL2
    play ./sdl_game
    expect_figure .frames 20
    expect_graphics Textures 0 $((128 * 128 * 4))
}

test_the_summary_gives_the_peak_of_gpu_memory() {
    start_display
    build sdl_game -lSDL2
    expect_status 0 llmtop run --headless --summary --graphics -- ./sdl_game
    expect_match "$(cat err)" '^llmtop: its GPU memory peaked at ~0\.06 MiB$'
}

test_godot() {
    need godot3-runner
    start_display
    games_godot 10
    play "${game[@]}"
    expect_between "$(figure .frames)" 10 12 frames
    expect_between "$(figure '.platform["External/Graphics/Textures"].peak')" $((300 * 32 * 32 * 4)) $((8 * MIB)) textures
}

has_made_a_buffer() {
    local segment
    for segment in "$LLM_DIR"/*.llmseg; do
        llmtop dump --json "$segment" 2>/dev/null || true # it may have ended
    done | jq -es 'any(.platform["External/Graphics/Buffers"].peak > 0)' >/dev/null
}

# apitrace sees the same calls from above libglvnd.
test_minetest_matches_an_apitrace_dump() {
    need minetest apitrace
    start_display
    games_minetest
    play apitrace trace -o run.trace "${game[@]}" &
    on_exit 'touch minetest/quit'
    wait_until has_made_a_buffer
    touch minetest/quit
    wait $!
    apitrace dump --verbose --color=never run.trace | awk -f "$SOURCE_DIR/tests/graphics/apitrace.awk" >expected
    expect_equal "$(figure '[.frames, .platform["External/Graphics/" + ("Textures", "Buffers")].peak] | join(" ")')" "$(cat expected)"
    expect_between "$(figure '.platform["External/Graphics/Textures"].peak')" "$MIB" $((1024 * MIB)) textures
}

run_tests
