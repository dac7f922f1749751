#!/bin/bash
# Worlds in files: one snapshot in every format, past moments, and segments that are old or damaged.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/worlds/lib.sh"

expect_story() {
    local view
    view=$(show 'stat world')
    expect_words "$view" 'All 20.65 ms 20.00 ms 40.00 ms 5 5 200.00 ms 155 25.00 ms Steady 20.00 ms'
    expect_words "$view" 'Mesh ~1.00 MiB 1 Material n/a n/a not reported Texture ~2.00 MiB 1'
    expect_words "$view" 'Preload success 50.0% 2 (over 4.0 s)'
    expect_words "$view" '#2 5.00 ms 9 Moved OutOfDate Old'
    expect_words "$view" 'First presented n/a n/a n/a n/a a server draws nothing'
}

# A released format stays readable, so these two files are never made again.
test_a_segment_of_version_1_keeps_its_worlds() {
    tar -xzf "$SOURCE_DIR/tests/worlds/worlds-v1.tar.gz"
    target=worlds-v1.llmseg expect_story
}

test_a_recording_of_version_1_keeps_its_worlds() {
    target=$SOURCE_DIR/tests/worlds/worlds-v1.llm expect_story
}

test_the_screen_csv_json_and_a_recording_show_one_snapshot() {
    story | play
    expect_story
    llmtop record dead.llmseg -o story.llm
    expect_equal "$(target=story.llm show 'stat world' | sed -n '/^Worlds/,$p')" "$(show 'stat world' | sed -n '/^Worlds/,$p')"

    llmtop csv dead.llmseg -o csv 2>/dev/null
    awk -F , -v last="$(tail -n 1 csv/LLMStats_*.csv | cut -d , -f 1)" '$1 == last && $2 ~ /^world/ {
        print $2, $3, $4, $5, $7 == "text" || $7 == "time" || $6 == "" ? $6 : sprintf("%.9g", $6), $8, $9 + 0, $10 + 0, $11
    }' OFS=, csv/LLMStats_*.csv >from-csv
    jq -r '.sheets[] | select(.name | startswith("world")) as $sheet | .rows | to_entries[] | .key as $path
        | (($sheet | {window_s, sample_rate, scope}) + .value) as $row | $row.values | to_entries[]
        | [$sheet.name, $sheet.subject // "", $path, .key, .value // "",
           if .value == null then "unavailable" elif .key | IN($row.estimates[]?) then "estimate" else "measured" end,
           $row.window_s // 0, $row.sample_rate // 0, $row.scope] | map(tostring) | join(",")' dump.json |
        awk -F , '$5 ~ /^-?[0-9.]+$/ {$5 = sprintf("%.9g", $5)} 1' OFS=, >from-json
    expect_between "$(wc -l <from-csv)" 150 300 'the figures in the CSV file'
    diff from-csv from-json
    expect_no_match "$(cat from-csv)" ',$' # each has a scope
}

test_a_past_moment_has_its_own_window_and_borrows_no_later_level() {
    story | play
    view=$(show 'seek 1s' 'stat world Lobby')
    expect_words "$view" 'All 20.00 ms 20.00 ms 20.00 ms 0 0 0 ms 50'
    expect_words "$view" 'Draw calls 100 100 100 100'
    expect_words "$view" 'Mesh ~1.00 MiB 1 Material n/a n/a not reported Texture n/a n/a not kept for this moment'
    expect_no_match "$view" '#2'
}

test_no_peak_slips_between_two_rows_of_csv() {
    for second in {1..70}; do
        frames W 1 $((second == 5 ? 900 : 10)) && say "pass $((second == 5 ? 100 : 990)); world W mark"
    done | play
    llmtop csv dead.llmseg -o csv --interval 30 2>/dev/null
    expect_equal "$(awk -F , '$2 == "world" && $5 == "max" {print $6}' csv/LLMStats_*.csv | xargs)" '900 10 10' 'the peaks up to 30 and 60 seconds, and to the end'
}

test_budgets_and_prometheus_take_the_same_figures() {
    story | play
    expect_status 0 llmtop check dead.llmseg --budget 'stat:world_frames/Lobby/Steady.p95=20ms'
    expect_status 1 llmtop check dead.llmseg --budget 'stat:world_frames/Lobby/S*.max=39ms'
    expect_status 1 llmtop check dead.llmseg --budget 'stat:world_residency/Lobby/Texture.bytes=1M'
    llmtop prometheus dead.llmseg >metrics
    expect_match "$(cat metrics)" '^llm_world_frame_p95_seconds\{.*scope="world",frames="Streaming",world="Lobby"\} 0.04$'
    expect_match "$(cat metrics)" '^llm_world_resident_bytes\{.*kind="Texture",world="Lobby"\} 2097152$'
    expect_no_match "$(cat metrics)" 'kind="Material"|until="FirstPresented",world="Server"'
}

test_the_list_of_stats_has_the_unfed_ones_as_lines_and_still_fails() {
    story | play
    expect_status 2 llmtop check dead.llmseg --all --budget 'stat:*=0'
    expect_match "$(cat out)" "^n/a   'stat:world_residency/Lobby/Material.bytes' was never measured$"
    expect_match "$(cat out)" '^OVER  stat:world_frames/Lobby/Steady.p95 '
    expect_no_match "$(cat err)" 'never measured'
    expect_status 2 llmtop check dead.llmseg --budget 'stat:world_residency/Lobby/Material.bytes=1M'
    expect_words "$(cat err)" 'was never measured'
}

test_a_wrong_name_and_a_program_without_worlds_are_explained() {
    story | play
    expect_words "$(show 'stat world lobby')" 'Lobby: frames'
    expect_status 2 llmtop exec dead.llmseg 'stat world Moon'
    expect_words "$(cat err)" "there is no world 'Moon'; choose from Server, Lobby"
    calm 2 | act
    expect_status 2 llmtop exec dead.llmseg 'stat world'
    expect_words "$(cat err)" 'no world is known; a program feeds one with <llm/asset.h>'
}

# spoil SECTION OFFSET BYTES. The header ends with 32 sections of 24 bytes, each of which begins with its offset.
spoil() {
    local section
    section=$(od -An -t u8 -j $((2304 - 32 * 24 + $1 * 24)) -N 8 dead.llmseg)
    printf '%b' "$3" | dd of=dead.llmseg bs=1 seek=$((section + $2)) conv=notrunc status=none
}

test_a_damaged_event_or_world_is_a_warning_and_spares_the_rest() {
    local worlds=23 ring=26
    story | play
    spoil $ring 16 '\x7e'
    expect_match "$(show 'stat world')" '^! figures of worlds are missing: .*an event is of no world'
    expect_story

    story | play
    spoil $worlds 1176 '\0\0\0\0'
    view=$(show 'stat world')
    expect_match "$view" '^! figures of worlds are missing: .*a world has no name of its own'
    expect_words "$view" 'Lobby 20.65 ms'
    expect_no_match "$view" Server
}

test_a_diff_gives_no_zero_for_a_world_that_one_side_lacks_and_begins_with_times() {
    { feed Lobby "report $DRAW_CALLS 100" && frames Lobby 5 20; } | act_without_frames
    mv dead.llmseg before.llmseg
    { feed Lobby "report $DRAW_CALLS 900" && frames Lobby 5 21 && frames Arena 5 30; } | act_without_frames
    local changes
    changes=$(llmtop diff before.llmseg dead.llmseg --group stat | tr -s ' ' | sed 1,4d)
    expect_match "$(head -n 1 <<<"$changes")" '^ \+5.00 ms 100.00 ms 105.00 ms .*longest_run_time$'
    expect_match "$changes" '^ \+800 100 900 \+800 world_engine/Lobby/DrawCalls.last$'
    expect_match "$changes" '^ n/a n/a 30.00 ms n/a world_frames/Arena/All.mean$'
    expect_no_match "$changes" 'GpuTime'
}

run_tests
