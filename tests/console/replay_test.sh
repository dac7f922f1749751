#!/bin/bash
# Replay in the real console, at 80x24, and through llmtop exec.

# shellcheck source=tests/console/tmux.sh
source "$SOURCE_DIR/tests/console/tmux.sh"

# Audio grows by 1 MiB at a time to 60, which is more moments than a live console keeps, with marks at 20 and 40.
grow() {
    local size
    for size in $(seq 60); do
        tell_probe 1 Audio
        case $size in 20 | 40) tell_probe mark "at $size" ;; esac
    done
}

# Only the moments after the ring's past have their libraries.
is_recording() {
    llmtop dump --json growth.llm 2>/dev/null | grep '"Modules"' >/dev/null
}

# record_growth INTERVAL
record_growth() {
    start_probe env LLM_OPTIONS=-LLM actor
    llmtop record "$probe" -o growth.llm --interval "$1" 8>&- 9<&- &
    local recorder=$!
    wait_until is_recording
    grow
    stop_probe
    wait $recorder
}

# audio_after TARGET COMMAND...: its live and peak MiB.
audio_after() {
    llmtop exec "$1" 'stat llm' "${@:2}" | awk '/^!/ { next } { sub(/^.* Audio /, "Audio ") } $1 == "Audio" { print $2, $3 }'
}

test_exec_shows_the_last_moment_unless_it_seeks() {
    record_growth 1000
    expect_equal "$(audio_after growth.llm)" "60.00 60.00"
    expect_equal "$(audio_after growth.llm 'seek at 20')" "20.00 20.00"
    expect_equal "$(audio_after growth.llm 'seek start' 'seek next' 'seek next')" "40.00 40.00"
    expect_match "$(llmtop exec growth.llm 'stat llm' 'seek at 40' 'mark at 20')" 'Audio +40\.00 +40\.00 +\+20\.00'
    expect_status 2 llmtop exec growth.llm play
    expect_status 2 llmtop exec growth.llm 'seek 3h'
    expect_match "$(cat err)" "'3h' lies outside the file"
}

test_every_frame_of_a_recording_can_be_reached() {
    record_growth 0
    for steps in $(seq 70); do
        audio_after growth.llm "step -$steps"
    done >sizes
    expect_equal "$(cut -d. -f1 sizes | sort -nu | grep -vx 0 | xargs)" "$(seq 60 | xargs)"
}

test_a_csv_capture_goes_back_with_the_peaks_of_the_time() {
    { echo Total,Audio, && seq 3000 | awk '{ print 5000 "," ($1 == 10 ? 2000 : $1) "," }'; } >LLM_Pid7.csv
    expect_equal "$(audio_after LLM_Pid7.csv 'seek 2h' 'seek 1h')" "721.00 2000.00"
    expect_equal "$(audio_after LLM_Pid7.csv 'seek 2h' 'seek 20')" "5.00 5.00"
    expect_equal "$(audio_after LLM_Pid7.csv 'seek end-10s')" "2998.00 2998.00"
}

test_the_console_tells_when_it_assumes_the_times() {
    printf 'Total,Audio,\n9.00,1.00,\n12.00,4.00,\n' >a.csv
    expect_no_match "$(llmtop exec --interval 5 a.csv 'stat llm')" 'apart'
    expect_no_match "$(llmtop dump --json a.csv)" 'apart'
    open_shell
    enter 'llmtop a.csv'
    see '^! .*5 s apart.*--interval'
}

test_the_engines_capture_begins_with_its_published_totals() {
    local capture=("$SOURCE_DIR"/../shared/csv/LLM_*.csv)
    [ -e "${capture[0]}" ] || skip "the engine's capture is not here"
    expect_equal "$(llmtop exec "${capture[0]}" 'stat llm' 'stat llmplatform' 'seek start' |
        awk 'NR > 3 && $1 ~ /^(Total|TrackedTotal|Untracked)$/ { print $2 }' | xargs)" \
        "789.20 41.44 830.58 918.22 43.47 961.69"
}

test_a_live_process_and_a_dead_one_can_seek() {
    start_probe env LLM_OPTIONS=-LLM actor
    grow
    expect_equal "$(audio_after "$probe" 'seek at 40')" "40.00 40.00"
    expect_equal "$(audio_after "$probe" 'seek at 40' 'seek previous')" "20.00 20.00"
    expect_equal "$(audio_after "$probe" 'seek start' 'seek end')" "60.00 60.00"
    kill -KILL "$probe"
    stop_probe 2>/dev/null || true
    expect_equal "$(audio_after "$probe" 'seek at 40' 'seek previous')" "20.00 20.00"
}

test_keys_seek_step_and_play() {
    record_growth 0
    open_shell
    enter 'llmtop growth.llm'
    see '^at end .*█.* 1x$'
    see 'Audio +60\.00'
    press '[' '['
    see 'Audio +20\.00'
    see '^paused .*█'
    see '◆ at 20, '
    press '<' '<' # past the frame before the mark, which has the same figures
    see 'Audio +19\.00'
    press v
    see 'live 19\.00  peak 19\.00'
    lacks 'at [24]0' || fail "the chart has a later mark:"$'\n'"$(screen)"
    press q '}'
    see ' 2x$'
    press Space
    see '^at end '
    see 'Audio +60\.00'
    press :
    enter 'seek at 40'
    see 'Audio +40\.00'
    press Escape
    see '^at end '
    press q
    see '^shell\$ *$'
}

run_tests
