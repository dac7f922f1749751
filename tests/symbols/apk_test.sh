#!/bin/bash
# Libraries inside an APK. bionic's loader calls one base.apk!/lib/ABI/NAME. A folder of that name has any loader report
# the same path, and is removed before anyone reads.

# shellcheck source=tests/symbols/common.sh
source "$SOURCE_DIR/tests/symbols/common.sh"

readonly ENTRY=lib/arm64-v8a/libgame.so

make_apk() {
    need python3
    mkdir -p "$(dirname "$1")"
    python3 "$probes/make_apk.py" "$1" "$ENTRY" "${@:2}"
}

# load_from APK [FLAG]...: leaves the probe alive, and the library's file as unstripped/libgame.so.
load_from() {
    build_plugin "$1!/$ENTRY" "${@:2}"
    start_shop
    tell_probe "$PWD/$1!/$ENTRY"
    mkdir unstripped
    mv "$1!/$ENTRY" unstripped
    rm -r "$1!"
}

kill_shop() {
    kill -KILL "$probe"
    wait "$probe_job" || true
}

expect_named() {
    expect_exact .sets.Modules libgame.so 71000
    expect_exact .sets.Functions fill_cache 70000
    expect_no_match "$(ask '.warnings[]')" 'libgame'
}

expect_unnamed() {
    expect_no_match "$(functions)" 'fill_cache|impostor'
    expect_match "$(ask '.warnings[]')" "apk!/$ENTRY $1"
}

test_functions_and_lines_come_from_the_apk_while_the_app_lives_and_after() {
    load_from split_config.arm64_v8a.apk -gz
    make_apk split_config.arm64_v8a.apk unstripped/libgame.so
    look "$probe"
    expect_named
    kill_shop
    look "$probe"
    expect_named
    llmtop record "$probe" -o app.llm
    expect_match "$(frames app.llm)" "fill_cache.*plugin\.c:$(line_of 'malloc(40000)' plugin.c)"
}

test_a_pulled_recording_is_named_from_the_library_or_from_an_apk() {
    load_from base.apk
    strip -o stripped.so unstripped/libgame.so
    make_apk base.apk stripped.so
    llmtop record "$probe" -o app.llm --count 1
    look app.llm
    expect_exact .sets.Functions plugin_before 1000
    expect_no_match "$(functions)" fill_cache

    rm base.apk
    look app.llm --symbols unstripped
    expect_named
    make_apk outputs/game-debug.apk unstripped/libgame.so
    look app.llm --symbols outputs
    expect_named
}

test_a_library_without_a_build_id_is_found_by_its_name() {
    load_from base.apk -Wl,--build-id=none
    kill_shop
    look "$probe" --symbols unstripped
    expect_named
    make_apk outputs/game-debug.apk unstripped/libgame.so
    look "$probe" --symbols outputs
    expect_named
}

test_another_build_or_a_damaged_apk_gives_a_warning_and_no_names() {
    load_from base.apk
    kill_shop
    build_plugin other.so -DHIDDEN=impostor
    make_apk base.apk other.so
    look "$probe"
    expect_unnamed 'is not the build'

    make_apk base.apk unstripped/libgame.so deflate
    look "$probe"
    expect_unnamed 'cannot be found'
    make_apk base.apk unstripped/libgame.so
    truncate -s -100 base.apk
    look "$probe"
    expect_unnamed 'cannot be found'
}

run_tests
