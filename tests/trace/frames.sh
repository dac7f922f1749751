#!/bin/bash
# A trace has every frame of its target, or the number that it lacks.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/trace/lib.sh"

# frames COUNT: each of 2 ms, with a counter that holds its number.
frames() {
    awk -v count="$1" 'BEGIN { while (n++ < count) printf "Game measure Engine Turn %d.5\npass 2\nGame frame\n", n }'
}

ended_frames() {
    grep -E '^slice Frames/(Frame|Hitch) ' drawn | grep -v running
}

test_frames_that_the_ring_lost_are_counted_and_marked() {
    frames 40000 | act
    trace dead.llmseg
    local missing=$((40000 - $(ended_frames | wc -l)))
    expect_between $missing 1 39999 "missing frames"
    expect_equal "$(jq .otherData.missing_frames trace.json)" $missing
    expect_match "$(cat err)" "^llmtop: $missing more frames are not kept"
    expect_drawn "instant Frames/Frames are missing before this $((missing * 2000)) {\"frames\":$missing}"
}

test_windows_are_no_frames() {
    { work Game Load 1500 && work Game Load 1500; } | act_without_frames
    trace dead.llmseg
    expect_match "$(cat drawn)" '^slice Frames/Window '
    expect_match "$(cat err)" ', 0 frames,'
    expect_equal "$(jq .otherData.missing_frames trace.json)" 0
}

run_tests
