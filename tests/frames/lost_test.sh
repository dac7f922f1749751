#!/bin/bash
# Budgets on stats when frames or scopes were lost.

# shellcheck source=tests/frames/lib.sh
source "$SOURCE_DIR/tests/frames/lib.sh"

# More than the ring holds, of 10 ms each.
flood() {
    awk 'BEGIN { for (i = 0; i < 40000; i++) print "pass 10\nGame frame" }'
}

# rush COUNT: the live puppet ends so many frames as fast as it can.
rush() {
    awk -v count="$1" 'BEGIN { for (i = 0; i < count; i++) print "Game frame" }' >&8
    tell_probe wait
}

# start_run BUDGET: a puppet under llmtop, which is $probe_job.
start_run() {
    start_probe llmtop run --headless --budget "$1" -- "$PUPPET" real 2>err
}

expect_run_to_end_with() {
    local status=0
    stop_probe || status=$?
    expect_equal $status "$1" "status (having said: $(cat err))"
}

naps() {
    awk '$1 == "voluntary_ctxt_switches:" { print $2 }' "/proc/$probe_job/status"
}

has_napped() {
    [ "$(naps)" -ge "$1" ]
}

# It reads frames between two naps, but at most every 0.2 s.
let_llmtop_read() {
    sleep 0.2
    wait_until has_napped $(($(naps) + 2))
}

# As many frames as a flood, in parts that the ring holds.
rush_by_parts() {
    local part
    for ((part = 0; part < 8; part++)); do
        let_llmtop_read
        [ $part != 1 ] || tell 'Game count Engine Spawns 500'
        rush 5000
    done
}

test_a_run_reads_frames_before_they_are_overwritten() {
    start_run stat:group_counters/Engine/Spawns.max=500
    rush_by_parts
    expect_run_to_end_with 0

    start_run stat:group_counters/Engine/Spawns.max=499
    rush_by_parts
    expect_run_to_end_with 124
}

# fall_behind LINES: the puppet does those, and then outruns an llmtop that is stopped.
fall_behind() {
    start_run stat:group_counters/Engine/Spawns.max=499
    tell "$1"
    let_llmtop_read
    kill -STOP "$probe_job"
    on_exit "kill -CONT $probe_job 2>/dev/null"
    wait_until grep -q '^State:.T' "/proc/$probe_job/status"
    tell 'Game frame; Game count Engine Spawns 500'
    rush 40000
    kill -CONT "$probe_job"
    expect_run_to_end_with 2
    expect_match "$(cat err)" 'not judged, because some frames were lost'
}

test_a_run_that_falls_behind_the_frames_cannot_pass() {
    fall_behind 'Game frame; Game count Engine Spawns 1; Game frame'
}

test_nor_can_one_that_last_looked_before_the_first_frame() {
    fall_behind Game
}

test_overwritten_frames_leave_only_what_the_hitches_prove() {
    { work Game Tick 25 && say 'Game frame' && flood; } | act
    expect_status 2 llmtop check dead.llmseg --budget stat:unit/Frame.mean=20ms
    expect_match "$(cat err)" 'not judged, because some frames were lost'
    expect_status 2 llmtop check dead.llmseg --budget stat:unit/Frame.max=20ms
    expect_status 2 llmtop check dead.llmseg --budget 'stat:group/Engine/Tick.*=20ms'
    expect_status 1 llmtop check dead.llmseg --budget stat:unit/Frame.mean=5ms
    expect_status 0 llmtop check dead.llmseg --budget stat:unit/Frame.max=1s --budget stat:unit/Run.hitches=0
}

test_a_lost_name_spoils_budgets_on_scopes_but_not_on_frames() {
    { work Game "$(printf '%0300d' 0)" 1 && calm 3; } | act
    expect_status 2 llmtop check dead.llmseg --budget stat:group/Engine/Tick.inclusive_mean=1s
    expect_match "$(cat err)" 'not judged, because some stats or cycle scopes'
    expect_status 0 llmtop check dead.llmseg --budget stat:unit/Frame.mean=1s
}

run_tests
