#!/bin/bash
# A trace has every frame of its target, or the number that it lacks.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/export/trace/lib.sh"

# frames COUNT: each of 2 ms, with a counter that holds its number.
frames() {
    awk -v count="$1" 'BEGIN { while (n++ < count) printf "Game measure Engine Turn %d.5\npass 2\nGame frame\n", n }'
}

ended_frames() {
    grep -E '^slice Frames/(Frame|Hitch) ' drawn | grep -v running
}

test_a_recording_and_its_copy_have_every_frame_and_counter() {
    { frames 700 && work Game Save 70 && frames 700; } | act
    trace dead.llmseg
    grep -E '^(slice Frames|counter Engine)' drawn >expected
    expect_equal "$(ended_frames | wc -l)" 1400
    expect_drawn 'counter Engine/Turn 598000 {"value":300.5}'
    llmtop record dead.llmseg -o first.llm
    llmtop record first.llm -o second.llm
    local file
    for file in first.llm second.llm; do
        trace $file
        diff expected <(grep -E '^(slice Frames|counter Engine)' drawn)
        expect_equal "$(jq .otherData.missing_frames trace.json)" 0
    done
}

# Of `frames 130`. A released format stays readable, so this file is never made again.
test_the_fixture_of_version_1_keeps_its_frames() {
    trace "$SOURCE_DIR/tests/export/trace/frames-v1.llm"
    expect_equal "$(ended_frames | wc -l)" 130
    expect_drawn 'counter Engine/Turn 2000 {"value":2.5}'
}

test_a_live_recording_has_every_frame() {
    { say 'Game frame' && frames 5000; } >script
    llmtop run --headless --save game.llm -- "$PUPPET" real < <(grep -v ^pass script) >/dev/null
    trace game.llm
    expect_equal "$(ended_frames | wc -l)" 5000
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
