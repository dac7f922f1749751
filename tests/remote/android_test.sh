#!/bin/bash
# contrib/android, over a real adb and adbd. The "app" is an ordinary program of this machine, under a user of its own.
# shellcheck disable=SC2016 # commands for other shells are in single quotes

# shellcheck source=tests/remote/adbd.sh
source "$SOURCE_DIR/tests/remote/adbd.sh"
# shellcheck source=tests/console/tmux.sh
source "$SOURCE_DIR/tests/console/tmux.sh"
# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"

readonly APP=com.example.game
export LLM_ADB_WAIT=60

# install_app VOLUME USER
install_app() {
    libraries="$1/app/~~a-b==/$APP-c-d==/lib/arm64"
    home=$1/user/$(($2 / 100000))/$APP
    install -d -m 755 "$libraries" "$home"
    install "$SOURCE_DIR/contrib/android/wrap.sh" "$BUILD_DIR/.libs/libllm.so" "$libraries"
    ln -s libllm.so "$libraries/libllm.so.0"
    install "$BUILD_DIR/tests/cli/actor" "$libraries/$APP"
    chown "$2" "$home"
    chmod 700 "$home"
}

# set_activity COMMAND: what the launcher runs. A debug build often has a second activity there.
set_activity() {
    echo "$1" >"$home/.Main"
    printf '%s\n' "$APP/.Main" "$APP/leakcanary.Launcher" >"$home.activities"
}

# Gives the test a device with the app installed, and a checkout with llmtop "built" for it.
set_up() {
    unset LLM_DIR
    make_device
    start_adbd
    user=$((10000 + BASHPID % 10000))
    install_app "$device" $user
    touch "$home.debuggable"
    play="'hold Audio 3145728' 'announce $home/pid' 'await $home/stop'"
    set_activity "exec sh '$libraries/wrap.sh' '$libraries/$APP' $play"
    on_exit '[ ! -s "$home/pid" ] || { kill -KILL "$(cat "$home/pid")"; wait_until has_ended "$(cat "$home/pid")"; }'

    built=checkout/build-static/$(uname -m)/llmtop
    install -D "$BUILD_DIR/llmtop" "$built"
    install -D "$SOURCE_DIR/contrib/android/llmtop-adb" checkout/contrib/android/llmtop-adb
    PATH=$PWD/checkout/contrib/android:$PATH
}

start_app() {
    adb shell -n am start -n "$APP/.Main" >/dev/null
    app=$(announced "$home/pid")
}

set_up_running() {
    set_up
    start_app
    expect_status 0 llmtop-adb push "$APP"
}

only_the_app_runs() {
    [ "$(pgrep -U "$user")" = "$app" ]
}

no_adb_shell_runs() {
    [ "$(pgrep -x adb | grep -vx "$adb_server")" = '' ]
}

expect_all_ended() {
    wait_until only_the_app_runs
    wait_until no_adb_shell_runs
}

# refused REGEX ARG...
refused() {
    expect_status 2 llmtop-adb "${@:2}"
    expect_match "$(cat err)" "$1"
}

# --- wrap.sh

# start_wrapped PROGRAM ARG...
start_wrapped() {
    start_probe env "PATH=$device/bin" sh "$libraries/wrap.sh" "$(command -v "$1")" "${@:2}"
}

test_wrap_sh_tracks_a_program_that_is_not_linked_and_keeps_its_arguments() {
    make_device
    install_app "$device" "$(id -u)"
    start_wrapped bash -c 'echo "$1" >argument; echo $$; read -r; exit 0' bash 'two  words'
    expect_equal "$(cat argument)" 'two  words'
    expect_match "$(LLM_DIR=$home/cache/llm llmtop list)" "^ *$probe .*bash"
}

test_wrap_sh_finds_the_cache_of_an_app_on_an_adopted_card() {
    make_device
    install_app "$PWD/mnt/expand/1b2c-3d4e" "$(id -u)"
    install -d -m 2771 "$home/cache"
    start_wrapped actor serve
    expect_match "$(LLM_DIR=$home/cache/llm llmtop list)" "^ *$probe "
}

# --- Subcommands

test_adbd_may_not_signal_the_app() {
    set_up_running
    expect_status 1 adb shell -n kill -HUP "$app"
    expect_match "$(cat err)" 'not permitted'
}

test_arguments_and_the_status_cross_both_shells() {
    set_up_running
    local name="it's  \"a\" \$b; * & c"
    expect_status 0 llmtop-adb llmtop "$APP" record "$app" --count 1 -o "$name"
    expect_equal "$(ls "$home/files/llm")" "$name"
    expect_status 0 llmtop-adb llmtop "$APP" exec "$app" 'stat llm'
    expect_match "$(cat out)" 'Audio +3\.00'
    expect_equal "$(cat err)" ''
    expect_status 1 llmtop-adb llmtop "$APP" check "$app" --budget Audio=1M
    refused '^llmtop: ' llmtop "$APP" check missing.llm
    expect_equal "$(cat out)" ''
    expect_all_ended
}

test_the_callers_input_ends_nothing_and_is_left_unread() {
    set_up_running
    local rows=(llmtop-adb llmtop "$APP" csv "$app" -o - --interval 0.1 --count 4)
    expect_equal "$("${rows[@]}" </dev/null | grep -c ',Audio,')" 4
    expect_equal "$("${rows[@]}" <&- | grep -c ',Audio,')" 4
    expect_equal "$(echo unread | { "${rows[@]}" | grep -c ',Audio,' && cat; })" $'4\nunread'
}

test_options_reach_the_next_start() {
    set_up
    llmtop-adb options "$APP" -LLMTAGSETS=Sizes "-LLMCSV=$home/files/llm/own"
    start_app
    expect_equal "$(llmtop-adb llmtop "$APP" dump --json "$app" | jq '.sets | has("Sizes")')" true
    touch "$home/stop"
    wait_until has_ended "$app"
    expect_status 0 llmtop-adb pull "$APP"
    expect_equal "$(column_of Audio "llm-$APP"/own/LLM_Pid* | tail -n 1)" 3.00
}

test_a_killed_app_is_recorded_and_pulled() {
    set_up_running
    kill -KILL "$app"
    wait_until has_ended "$app"
    llmtop-adb llmtop "$APP" record "$app" -o killed.llm
    expect_status 0 llmtop-adb pull "$APP" 'my captures'
    expect_equal "$(ls -A 'my captures')" killed.llm
    expect_equal "$(figure 'my captures/killed.llm' '"\(.state) \(.default.Audio.bytes)"')" 'dead 3145728'
}

# --- Interruptions

# start_recording NAME: in a process group of its own, as from a shell.
start_recording() {
    recording=$home/files/llm/$1.llm
    start_job setsid llmtop-adb llmtop "$APP" record "$app" -o "$1.llm" --interval 3600
    wait_until test -s "$recording"
}

# llmtop warns of a recording that its writer did not close.
expect_whole_recording() {
    expect_equal "$(figure "$recording" '"\(.default.Audio.bytes) \(.warnings)"')" '3145728 []'
}

test_a_signal_closes_the_recording_before_the_script_returns() {
    set_up_running
    local signal group
    for signal in INT TERM HUP; do
        for group in '' -; do
            start_recording "$signal$group"
            kill -s $signal -- "$group$job"
            finish_job 0
            expect_whole_recording
        done
    done
    expect_all_ended
}

test_killing_the_script_closes_the_recording() {
    set_up_running
    local group
    for group in '' -; do
        start_recording "killed$group"
        { kill -s KILL -- "$group$job" && finish_job 137; } 2>/dev/null
        expect_all_ended
        expect_whole_recording
    done
}

test_a_lost_link_closes_the_recording_and_is_an_error() {
    set_up_running
    start_recording lost
    adb disconnect >/dev/null
    finish_job 2
    expect_match "$(cat job.err)" 'link to the device was lost'
    expect_all_ended
    expect_whole_recording
}

interrupt_ends_job() {
    kill -s INT -- "-$job"
    has_ended "$job"
}

test_a_second_ctrl_c_does_not_wait_for_a_silent_device() {
    set_up_running
    start_recording silent
    kill -STOP "$adbd"
    wait_until interrupt_ends_job 2>/dev/null
    finish_job 130
    kill -CONT "$adbd"
    expect_all_ended
    expect_whole_recording
}

test_ctrl_c_gives_a_stream_its_last_row() {
    set_up_running
    start_job setsid llmtop-adb llmtop "$APP" csv "$app" -o - --interval 3600
    wait_until grep -qs ,Audio, job.out
    kill -s INT -- "-$job"
    finish_job 0
    expect_equal "$(grep -c ,Audio, job.out)" 2
    expect_equal "$(tail -c 1 job.out)" '' 'the end of the stream'
}

test_a_stream_ends_with_its_reader_or_a_full_disk() {
    set_up_running
    local stream="llmtop-adb llmtop $APP csv $app -o - --interval 0.05"
    start_job --default-signal=PIPE bash -o pipefail -c "$stream | head -n 1"
    finish_job 0
    expect_equal "$(cat job.err)" ''
    start_job bash -c "exec $stream >/dev/full"
    finish_job 2
    expect_match "$(cat job.err)" 'cannot write the output'
    expect_all_ended
}

# --- Copies

test_llmtop_is_pushed_only_when_it_is_missing_or_differs() {
    set_up
    expect_status 0 llmtop-adb llmtop "$APP" --version
    expect_equal "$(cat out)" "$(llmtop --version)"
    expect_match "$(cat err)" 'copying llmtop'
    expect_status 0 llmtop-adb llmtop "$APP" --version
    expect_equal "$(cat err)" ''
    echo newer >>"$built"
    expect_status 0 llmtop-adb llmtop "$APP" --version
    cmp "$built" "$home/llmtop"

    rm "$built" "$home/llmtop"
    refused "run '.*/contrib/build-static $(uname -m)'" llmtop "$APP" --version
    expect_status 0 llmtop-adb push "$APP" "$BUILD_DIR/llmtop"
    expect_status 0 llmtop-adb llmtop "$APP" --version
}

# replace_command NAME SCRIPT: on the device.
replace_command() {
    rm "$device/bin/$1"
    printf '#!/bin/sh\n%s\n' "$2" | install /dev/stdin "$device/bin/$1"
}

test_a_program_that_cannot_run_or_is_cut_short_replaces_nothing() {
    set_up
    expect_status 0 llmtop-adb push "$APP"
    head -c 100 "$built" >broken
    refused 'static and for this device' push "$APP" broken
    replace_command cat "exec toybox head -c $(($(stat -c %s "$built") - 1))"
    refused 'cannot put' push "$APP"
    expect_equal "$(ls "$home")" llmtop
    cmp "$home/llmtop" "$built"
}

test_an_interrupted_pull_replaces_nothing() {
    set_up
    llmtop-adb options "$APP"
    seq 100000 >"$home/files/llm/game.csv"
    expect_status 0 llmtop-adb pull "$APP" captures
    replace_command tar 'toybox tar "$@" | toybox head -c 100000; echo stalled >&2; exec sleep 100'
    start_job setsid llmtop-adb pull "$APP" captures
    wait_until grep -qs stalled job.err
    kill -s INT -- "-$job"
    finish_job 143
    expect_equal "$(ls -A captures)" game.csv
    cmp captures/game.csv "$home/files/llm/game.csv"
    app=''
    expect_all_ended
}

# --- The console

# open_console ARG...: the script's PID goes into the file "script".
open_console() {
    [ -S tmux.sock ] || open_shell
    enter "clear; bash -c 'echo \$\$ >script; exec llmtop-adb \"\$@\"' - $*; echo status \$?"
}

test_one_command_goes_from_the_package_to_the_console() {
    set_up
    open_console "$APP"
    see 'Audio +3\.00'
    app=$(cat "$home/pid")
    expect_status 0 llmtop-adb push "$APP" # over the one that runs
    press :
    see '^:'
    press C-c # which only leaves the prompt
    wait_until lacks '^:'
    press q
    see '^status 0$'
    expect_all_ended

    open_console "$APP" --budget Audio=1M --symbols=.
    see 'Audio +3\.00'
    expect_equal "$(cat "$device/started")" "$APP/.Main" 'the activities that were started'
}

test_the_console_waits_for_a_tracker_that_starts_late() {
    set_up
    set_activity "until [ -e '$home/go' ]; do sleep 0.05; done; $(cat "$home/.Main")"
    open_console "$APP"
    see 'waiting up to 60 s'
    touch "$home/go"
    see 'Audio +3\.00'
}

test_the_console_opens_an_activity_in_a_process_of_another_name() {
    set_up
    mv "$libraries/$APP" "$libraries/$APP:unity"
    set_activity "exec sh '$libraries/wrap.sh' '$libraries/$APP:unity' $play"
    open_console "$APP"
    see 'Audio +3\.00'
}

test_the_console_prefers_the_main_process_to_an_older_and_larger_service() {
    set_up
    install "$libraries/$APP" "$libraries/$APP:sync"
    start_job adb shell -n run-as "$APP" sh "'$libraries/wrap.sh' '$libraries/$APP:sync'" \
        "'hold Net 8388608' 'announce sync' 'await stop'"
    on_exit "kill $(announced "$home/sync")"
    start_app
    open_console "$APP"
    see 'Audio +3\.00'
}

test_neither_a_target_nor_the_list_of_processes_starts_the_app() {
    set_up_running
    kill -KILL "$app"
    wait_until has_ended "$app"
    open_console "$APP" --budget Audio=9M "$app"
    see 'Audio +3\.00'
    press q
    see '^status 0$'
    open_console console "$APP"
    see "$app .*dead"
    expect_equal "$(wc -l <"$device/started")" 1
}

# start_console_capture: leaves the name of the folder that gets the CSV files in $captures.
start_console_capture() {
    captures=$home/files/llm/Saved/Profiling/LLM
    rm -rf "$captures"
    open_console console "$APP" "$app"
    see 'Audio +3\.00'
    press c
    see 'csv:on'
    wait_until has_lines 2 "$captures/LLM_Pid*"
}

# expect_console_ended STATUS: the capture has got its last row.
expect_console_ended() {
    see "status $1"
    expect_all_ended
    expect_rectangular "$captures"/LLM_Pid*
    has_lines 3 "$captures/LLM_Pid*" || fail "the capture has no last row"
}

expect_terminal_restored() {
    pane_is '#{alternate_on}#{cursor_flag}#{mouse_any_flag}' 010 || fail "the terminal is as the console had it"
    enter 'stty -a | grep -o ".icanon"'
    see '^ icanon'
}

test_the_console_ends_with_its_script_or_its_link() {
    set_up_running
    start_console_capture
    kill -TERM "$(cat script)"
    expect_console_ended 143
    expect_terminal_restored

    start_console_capture
    adb disconnect >/dev/null
    expect_console_ended 2
    see 'link to the device was lost'
    expect_terminal_restored

    connect "$SERIAL"
    start_console_capture
    kill -KILL "$(cat script)"
    expect_console_ended 137
}

# --- Mistakes

# console_refused REGEX ARG...
console_refused() {
    open_console "${@:2}"
    wait_until shows_joined "$1"
    see '^status 2$'
}

shows_joined() {
    terminal capture-pane -p -J | grep -E -- "$1" >/dev/null
}

test_an_app_that_cannot_be_opened_is_explained() {
    set_up
    export LLM_ADB_WAIT=0
    set_activity "LD_LIBRARY_PATH='$libraries' exec '$libraries/$APP' $play"
    start_app
    echo 'E/app_process64: libllm: no room for the segment' >"$device/log.$app"
    console_refused "\($app\) is not tracked; put libllm.so and wrap.sh" "$APP"
    see 'no room for the segment'
    open_console "$APP" "$app"
    see 'Total'
    press q
    see '^status 0$'

    kill -KILL "$app"
    wait_until has_ended "$app"
    set_activity 'exit 1'
    console_refused 'has ended or did not start; .*logcat' "$APP"
    rm "$home/.Main"
    console_refused 'Activity class .* does not exist' "$APP"
    rm "$home.activities"
    console_refused 'no launcher activity; start it yourself' "$APP"
}

no_device_is_listed() {
    [[ $(adb devices) != *:* ]]
}

test_each_mistake_is_named() {
    set_up
    refused '^Usage' lsit
    refused 'package name' console
    refused 'needs a terminal' "$APP"
    refused 'has no captures' pull "$APP"
    refused "cannot read 'missing'" push "$APP" missing
    replace_command uname 'echo armv7l'
    refused 'armv7l; llmtop needs a 64-bit' push "$APP"
    refused 'unknown package: com.example.other; install the app' com.example.other
    rm "$home.debuggable"
    refused "not debuggable: $APP; install a debug build" "$APP"

    touch "$home.debuggable"
    connect "127.0.0.2:$ADBD_PORT"
    refused 'more than one device.*; set .ANDROID_SERIAL' "$APP"
    ANDROID_SERIAL=pixel refused "'pixel' not found; set .ANDROID_SERIAL" "$APP"
    ANDROID_SERIAL=$SERIAL expect_status 0 llmtop-adb options "$APP"
    adb disconnect >/dev/null
    wait_until no_device_is_listed
    refused 'no devices.*; connect one' "$APP"
}

run_tests
