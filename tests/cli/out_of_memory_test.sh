#!/bin/bash
# What llmtop leaves behind when it runs out of memory.
# shellcheck disable=SC2016 # scripts for inner shells are in single quotes

# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"

# Names that take llmtop some MiB to hold.
MANY_TAGS="tags $(printf 'n%.0s' {1..200}) 4000"

# starve PID: it may take no more private memory than it has. Mapping a segment still works.
starve() {
    need prlimit
    prlimit --pid "$1" --data="$(awk '/^VmData:/ { print $2 * 1024 }' "/proc/$1/status")"
}

has_recorded_audio() {
    holds game.llm '.default.Audio.bytes == 1048576'
}

expect_recording_cut_off() {
    has_recorded_audio || fail "the recording does not open"
    expect_status 2 llmtop check game.llm --budget Audio=1G
    expect_said "cut off"
}

# Enough rows and columns that a new column only widens the header, and leaves the earlier rows short until the close.
test_csv_files_are_evened_out() {
    start_actor 'tags Early 1000'
    start_job llmtop csv "$probe" -o rows --interval 1ms
    wait_until has_lines 300 'rows/LLM_*.csv'
    tell_probe 'hold Late 1048576'
    wait_until eval 'head -1 rows/LLM_*.csv | grep Late >/dev/null'
    starve "$job"
    tell_probe "$MANY_TAGS"
    finish_job 2
    expect_match "$(cat job.err)" '^llmtop: out of memory'
    expect_rectangular rows/LLM_*.csv
    expect_no_match "$(head -1 rows/LLM_*.csv)" ' $'
}

test_a_recording_opens_and_passes_no_gate() {
    start_actor 'hold Audio 1048576'
    start_job llmtop record "$probe" -o game.llm --interval 10ms
    wait_until has_recorded_audio
    starve "$job"
    tell_probe "$MANY_TAGS"
    finish_job 2
    expect_match "$(cat job.err)" '^llmtop: out of memory'
    expect_recording_cut_off
}

test_metrics_are_withdrawn() {
    start_actor
    start_job llmtop prometheus "$probe" -o llm.prom --interval 10ms --max-tags 5000
    wait_until test -s llm.prom
    starve "$job"
    tell_probe "$MANY_TAGS"
    finish_job 2
    [ ! -e llm.prom ] || fail "stale metrics are left"
}

# starve_headless_run ACTION...: the program takes these actions once the file "go" exists.
starve_headless_run() {
    start_job llmtop run --headless --csv rows --save game.llm --interval 10ms \
        actor 'hold Audio 1048576' 'announce pid' 'await grow' "$MANY_TAGS" 'await go' "$@"
    on_exit 'touch grow go'
    wait_until has_recorded_audio
    starve "$job"
    touch grow
    wait_until grep -q 'out of memory.*waiting for it to end' job.err
    ! has_ended "$(announced pid)" || fail "the program has ended"
}

test_a_headless_run_waits_for_its_program_and_gives_125() {
    starve_headless_run 'announce finished'
    touch go
    finish_job 125
    [ -e finished ] || fail "the program did not finish"
    expect_nothing_left
    expect_rectangular rows/LLM_*.csv
    expect_recording_cut_off
}

test_the_program_keeps_its_own_status() {
    starve_headless_run 'exit 7'
    touch go
    finish_job 7
}

test_signals_still_reach_the_program() {
    starve_headless_run
    kill -TERM "$job"
    finish_job 143
}

test_a_run_with_the_console_leaves_its_program_running() {
    need tmux
    export TMPDIR=$PWD
    printf '%s\n' "llmtop run actor 'announce pid' 'await grow' '$MANY_TAGS' 'await go' 2>err" \
        'echo $? >status' >script
    tmux -S tmux.sock -f /dev/null new-session -d -x 100 -y 30 bash script
    on_exit 'tmux -S tmux.sock kill-server; touch grow go'
    pid=$(announced pid)
    wait_until eval 'tmux -S tmux.sock capture-pane -p | grep Total >/dev/null'
    starve "$(awk '/^PPid:/ { print $2 }' "/proc/$pid/status")"
    touch grow
    expect_equal "$(announced status)" 125 "status"
    expect_said "still runs; attach again with 'llmtop $pid'"
    expect_said "out of memory"
    expect_equal "$(figure "$pid" .state)" live
    touch go
    wait_until has_ended "$pid"
    expect_nothing_left
}

run_tests
