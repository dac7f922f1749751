# shellcheck shell=bash
# What the tests of --graphics share. They draw with Mesa's software drivers, whatever GPU there is.

# shellcheck source=tests/tracker/lib.sh
. "$SOURCE_DIR/tests/tracker/lib.sh"
# shellcheck source=contrib/bench/games/games.sh
. "$SOURCE_DIR/contrib/bench/games/games.sh"

readonly WITH_TRACKER=(-L"${LIBRARY%/*}" "-Wl,-rpath,${LIBRARY%/*}" -lllm)

need_graphics() {
    [ -e "$BUILD_DIR/.libs/libllm-graphics.so" ] || need libllm-graphics.so
}

start_display() {
    need_graphics
    need Xvfb
    games_start_display
    on_exit "kill $display_pid"
}

# build NAME FLAG...
build() {
    cc -g -I"$SOURCE_DIR/include" -o "$1" "$SOURCE_DIR/tests/graphics/$1.c" "${@:2}"
}

# start_scene NAME ARG...: one of the probes that take steps.
start_scene() {
    start_display
    local libraries=(-lvulkan)
    [ "$1" = vulkan_scene ] || libraries=(-lOpenGL -lGLX -lEGL -lX11)
    build "$1" "${libraries[@]}" "${WITH_TRACKER[@]}"
    start_probe llmtop run --headless --graphics -- env "${scene_variables[@]}" "./$1" "${@:2}" 2>scene.err
    on_exit 'cat scene.err; stop_probe'
}
scene_variables=()

# take STEP...
take() {
    local step
    for step; do
        tell_probe "$step"
    done
    look
}

# expect_graphics ROW BYTES [PEAK]: of a row under External/Graphics.
expect_graphics() {
    expect_figure ".platform[\"External/Graphics${1:+/$1}\"] | [.bytes, .estimate]" "[$2,true]"
    [ $# -lt 3 ] || expect_figure ".platform[\"External/Graphics${1:+/$1}\"].peak" "$3"
}

# expect_counter NAME VALUE: in the frame that has most.
expect_counter() {
    expect_figure ".sheets[\"group_counters/RHI\"].rows.$1.values.max" "$2"
}
