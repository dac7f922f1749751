#!/bin/bash
# contrib/android, against stand-ins for adb and run-as. The "app" is an ordinary program of this machine.

# shellcheck source=tests/console/tmux.sh
source "$SOURCE_DIR/tests/console/tmux.sh"
# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"
PATH=$SOURCE_DIR/tests/remote/android:$SOURCE_DIR/contrib/android:$BUILD_DIR/tests/cli:$PATH
PATH=$PATH:${UNPACKED_DIR:-$BUILD_DIR/unpacked}/bin:${UNPACKED_DIR:-$BUILD_DIR/unpacked}/usr/bin

readonly APP=com.example.game

# Android's shell is mksh, and its commands are toybox.
make_device() {
    local name
    need mksh toybox
    export ANDROID_DATA=$PWD/data
    mkdir -p data/bin
    ln -s "$(command -v mksh)" data/bin/sh
    ln -s "$(command -v run-as)" data/bin
    for name in cat chmod id ls mkdir mv printf rm tar uname; do
        ln -s "$(command -v toybox)" "data/bin/$name"
    done
}

# start_wrapped PROGRAM ARG...
start_wrapped() {
    start_probe env "PATH=$ANDROID_DATA/bin" sh "$libraries/wrap.sh" "$(command -v "$1")" "${@:2}"
}

install_app() {
    unset LLM_DIR
    make_device
    libraries="$ANDROID_DATA/app/~~a-b==/$APP-c-d==/lib/arm64"
    home=$ANDROID_DATA/user/$(($(id -u) / 100000))/$APP
    mkdir -p "$libraries" "$home"
    touch "$home.debuggable"
    cp "$SOURCE_DIR/contrib/android/wrap.sh" "$BUILD_DIR/.libs/libllm.so" "$libraries"
}

push_llmtop() {
    expect_status 0 llmtop-adb push "$APP" "$BUILD_DIR/llmtop"
    expect_equal "$(cat out)" "$(llmtop --version)"
}

start_app() {
    start_wrapped actor 'hold Audio 3145728' serve
}

test_wrap_sh_tracks_a_program_that_is_not_linked_and_keeps_its_arguments() {
    install_app
    push_llmtop
    # shellcheck disable=SC2016 # expanded by the inner shell
    start_wrapped bash -c 'echo "$1" >argument; echo $$; read -r; exit 0' bash 'two  words'
    expect_equal "$(cat argument)" 'two  words'
    expect_match "$(ls "$home/cache/llm")" "^$probe-"
    expect_match "$(llmtop-adb llmtop "$APP" list)" "^ *$probe .*bash"
}

test_arguments_and_the_status_cross_both_shells() {
    install_app
    push_llmtop
    start_app
    local name="it's  \"a\" \$b; * & c"
    expect_status 0 llmtop-adb llmtop "$APP" csv "$probe" --count 1 -o "$name"
    expect_equal "$(ls "$home/files/llm")" "$name"
    expect_match "$(llmtop-adb llmtop "$APP" exec "$probe" 'stat llm')" 'Audio +3\.00'
    expect_status 1 llmtop-adb llmtop "$APP" check "$probe" --budget Audio=1M
}

test_options_reach_the_next_start() {
    install_app
    push_llmtop
    llmtop-adb options "$APP" -LLMTAGSETS=Sizes "-LLMCSV=$home/files/llm/own"
    start_app
    expect_equal "$(llmtop-adb llmtop "$APP" dump --json "$probe" | jq '.sets | has("Sizes")')" true
    stop_probe
    expect_status 0 llmtop-adb pull "$APP"
    expect_equal "$(column_of Audio "llm-$APP"/own/LLM_Pid* | tail -n 1)" 3.00
}

test_captures_from_the_console_and_of_a_killed_app_are_pulled() {
    install_app
    push_llmtop
    start_app
    open_shell
    enter "llmtop-adb console $APP $probe; echo status \$?"
    see 'Audio +3\.00'
    push_llmtop # over the one that runs
    press c
    see 'csv:on'
    press q
    see 'status 0$'

    kill -KILL "$probe"
    { stop_probe || true; } 2>/dev/null
    llmtop-adb llmtop "$APP" record "$probe" -o killed.llm
    expect_status 0 llmtop-adb pull "$APP" 'my captures'
    expect_equal "$(figure 'my captures/killed.llm' '"\(.state) \(.default.Audio.bytes)"')" 'dead 3145728'
    expect_equal "$(column_of Audio 'my captures'/Saved/Profiling/LLM/LLM_Pid* | tail -n 1)" 3.00
}

test_a_program_that_cannot_run_there_replaces_nothing() {
    install_app
    push_llmtop
    head -c 100 "$BUILD_DIR/llmtop" >broken
    expect_status 2 llmtop-adb push "$APP" broken
    expect_match "$(cat err)" 'static and for this device'
    expect_equal "$(ls "$home")" llmtop
    cmp "$home/llmtop" "$BUILD_DIR/llmtop"
}

# refused STATUS REGEX ARG...
refused() {
    expect_status "$1" llmtop-adb "${@:3}"
    expect_match "$(cat err)" "$2"
}

test_each_mistake_is_named() {
    install_app
    refused 2 'package name' console
    refused 2 'use "push" first' llmtop "$APP" list
    refused 2 'needs a terminal' console "$APP"
    refused 2 'has no captures' pull "$APP"
    refused 2 "cannot read 'missing'" push "$APP" missing
    refused 1 'unknown package' pull com.example.other
    rm "$home.debuggable"
    refused 2 'not debuggable' push "$APP" "$BUILD_DIR/llmtop"
    rm -r data
    refused 1 'no devices' push "$APP"
}

run_tests
