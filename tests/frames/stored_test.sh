#!/bin/bash
# Frames and hitches in files: recordings, and segments that are old or damaged.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/frames/lib.sh"

# What both fixtures hold.
story() {
    say 'verbose Physics; Game measure Engine Load 0.5'
    calm 3 && synchronous_load && calm 3
    say 'Game begin Engine Tick; pass 2; Game begin AI Think'
}

expect_story() {
    expect_words "$(show 'stat dumphitches')" "$VERDICT"
    expect_words "$(show 'stat dumphitches')" 'CreateVertexBuffer (BasePass) 300 412.00 ms 412.00 ms 412.00 ms 0 ms 1.17 MiB 415.00 ms'
    expect_words "$(show 'stat dumpframe 6')" 'Tick 1 6.00 ms'
    expect_words "$(show 'stat dumpframe')" 'Frame 8 2.0 ms or more, until the program died'
    expect_words "$(show 'stat dumpave')" 'Tick 1 6.57 ms 10.00 ms' # six of 6 ms and one of 10
    expect_words "$(show 'stat group list')" 'Physics off off (verbose) 0 0 Engine on on 4 1'
}

# A released format stays readable, so these two files are never made again.
test_a_segment_of_version_1_keeps_its_hitch() {
    tar -xzf "$SOURCE_DIR/tests/frames/hitch-v1.tar.gz"
    target=hitch-v1.llmseg expect_story
}

test_a_recording_of_version_1_keeps_its_hitch() {
    target=$SOURCE_DIR/tests/frames/hitch-v1.llm expect_story
}

test_a_recording_and_its_copy_show_what_the_segment_does() {
    story | act
    expect_story
    llmtop record dead.llmseg -o first.llm
    llmtop record first.llm -o second.llm
    target=second.llm expect_story
}

test_a_past_moment_has_its_own_frames_and_no_later_hitch() {
    { calm 70 && synchronous_load && calm 140; } | act
    expect_words "$(show 'stat unit')" 'Frame 16.00 ms 16.00 ms 16.00 ms 62.5/s 63 0 0 B 16.00 ms 16.00 ms 16.00 ms Since the start 426.00 ms 1'
    view=$(show 'seek 1.1s' 'stat unit' 'stat hitches')
    expect_words "$view" 'Frame 16.00 ms 16.00 ms'
    expect_words "$view" 'No frame was a hitch.'
    expect_match "$(show 'seek 2.5s' 'stat unit')" '^ Frame [0-9.]+ ms 426.00 ms'
}

test_no_maximum_slips_between_two_rows_of_csv() {
    { calm 200 && synchronous_load && calm 500; } | act
    llmtop csv dead.llmseg -o csv --interval 5 2>/dev/null
    expect_equal "$(awk -F , '$2 == "unit" && $4 == "Frame" && $5 == "max" {print $6}' csv/LLMStats_*.csv | xargs)" \
        '426 16 16' "the longest frames up to 5 and 10 seconds, and to the end"
}

test_json_has_the_figures_and_the_verdict() {
    need jq
    story | act
    llmtop dump --json dead.llmseg >dump.json
    expect_equal "$(jq -c '.sheets.unit.rows.Frame.values | [.max, .frames, .hitches]' dump.json)" '[426,7,1]'
    expect_equal "$(jq -r '.sheets.hitches.rows["4"].values.verdict' dump.json)" "$VERDICT"
}

test_hitches_that_gave_way_are_counted() {
    # A hitch with this detail takes a little over 256 bytes of a ring of 1 MiB.
    local hitch
    hitch=$(say "Game run x Load $(printf '%0250d' 0); pass 61; Game end; Game frame")
    for _ in {1..4500}; do echo "$hitch"; done | act
    expect_match "$(show 'stat hitches')" '^[0-9]{3,4} more are no longer kept'
    expect_words "$(show 'stat unit')" 'Since the start ~61.00 ms 4,500'
}

test_a_damaged_frame_is_a_warning_and_spares_the_rest() {
    story | act
    # The header ends with 32 sections of 24 bytes, each of which begins with its offset. The ring of frames is the 25th.
    local ring
    ring=$(od -An -t u8 -j $((2304 - 32 * 24 + 24 * 24)) -N 8 dead.llmseg)
    head -c 8 /dev/zero | tr '\0' '\377' | dd of=dead.llmseg bs=1 seek=$((ring + 16)) conv=notrunc status=none
    view=$(show 'stat unit' 'stat dumphitches' 'stat llm')
    expect_match "$view" '^! frame stats are missing: the segment is damaged'
    expect_words "$view" "$VERDICT"
    expect_match "$view" '^ Frame [0-9.]+ ms 426.00 ms 16.00 ms [0-9.]+/s 6 1 '
}

run_tests
