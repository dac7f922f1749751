#!/bin/bash
# The figures of `stat world`, from a real process on an injected clock, against calculations of the tests' own.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/worlds/lib.sh"

# Gives the count, mean, nearest-rank P95 and maximum of the numbers of its input.
spread() {
    sort -n | awk '{all[NR] = $1; sum += $1}
        END {for (rank = 1; rank * 100 < NR * 95;) rank++; print NR, sum / NR, all[rank], all[NR]}' OFMT=%.9g
}

test_frame_times_match_a_calculation_over_the_last_ten_seconds() {
    local seed row count mean p95 max
    for seed in 1 2 3; do
        # The end, the length and the kind of each frame. A stall now and then parts real time from the frames' sum.
        awk -v seed=$seed 'BEGIN {srand(seed); for (i = 0; i < 900; i++) {
            streams = rand() < 0.2; ms = 5 + int(rand() * (streams ? 400 : 140)) / 8
            print now += ms + (rand() < 0.01) * 300, ms, streams ? "Streaming" : "Steady"}}' OFMT=%.9g >all
        awk 'BEGIN {print "world W"}
             {print "pass", $1 - now; now = $1; print "world W frame", $2, $3 == "Streaming" ? "yes" : ""}' all | play
        awk -v end="$(tail -n 1 all | cut -d ' ' -f 1)" '$1 > end - 10000' all >recent
        expect_between "$(wc -l <recent)" 100 800 "the frames in the window"

        for row in All Steady Streaming; do
            read -r count mean p95 max < <(awk -v row=$row 'row == "All" || $3 == row {print $2}' recent | spread)
            expect_equal "$(figures world_frames/W $row frames p95 max)" "$count $p95 $max" "$row of seed $seed"
            expect_near "$(figures world_frames/W $row mean)" "$mean" 0.00001 "the mean of $row"
        done
        local runs
        runs=$(awk '{printf "%s", ($2 > 1000 / 60 ? "x" : "\n")}' recent)
        expect_equal "$(figures world_frames/W All over_budget longest_run)" \
            "$(tr -cd x <<<"$runs" | wc -c) $(wc -L <<<"$runs")"
        expect_equal "$(jq -c '.sheets["world_frames/W"] | [.window_s, (.sample_rate * 10 | round), .scope]' dump.json)" \
            "[10,$(wc -l <recent),\"world\"]"
    done
}

test_a_frame_is_held_to_the_budget_of_its_time() {
    {
        feed W "report $BUDGET 40000000" && frames W 9 30 && frames W 1 40 && frames W 2 50 && frames W 1 5
        say 'pass 1' && feed W "report $BUDGET 10000000" && frames W 3 11
    } | play
    expect_equal "$(figures world_frames/W All over_budget longest_run longest_run_time budget)" '5 3 33 10'
}

test_the_slope_goes_by_real_time_when_samples_are_missing() {
    # Milliseconds to wait after allocating so many KiB. The first two samples lie before the last minute.
    local steps=('1000 9000' '1000 9000' '40000 100' '1000 300' '1000 50' '17000 700' '1000 10' '2000 900' '11000 200')
    local step wait size now=0 heap=0
    for step in "${steps[@]}"; do
        read -r wait size <<<"$step"
        say "Game allocate $((size << 10)); pass $wait; world W mark"
        echo $((now += wait / 1000)) $((heap += size << 10)) >>samples
    done | play
    expect_near "$(figures world_memory/W HeapSlope value)" "$(tail -n +3 samples | least_squares)" 1 'the slope'
    expect_equal "$(jq -c '.sheets["world_memory/W"].rows.HeapSlope | [.window_s, (.sample_rate * 33 | round), .scope]' dump.json)" \
        '[33,6,"process"]'
    expect_match "$(figures world_memory/W ResidentSlope value)" '^-?[0-9]' # from the program's own readings
}

test_a_shared_resource_is_charged_once_from_its_first_user_to_its_last() {
    awk 'BEGIN {srand(7); for (i = 0; i < 3000; i++) {
        user = (rand() < 0.5 ? "A" : "B") " " int(rand() * 3) " " int(rand() * 60); split(user, part)
        if (users[user] > 0 && rand() < 0.7) {users[user]--; print "world", part[1], "release", part[2], part[3]}
        else {users[user]++; print "world", part[1], "retain", part[2], part[3], 1000 * part[3] + part[2] + 1}}
        for (user in users) if (users[user] > 0) print user >"held"}' | play

    local kinds=(Mesh Material Texture) kind world sheet
    for kind in 0 1 2; do
        for world in A B '[AB]'; do
            sheet=world_residency/$world
            [[ $world == ? ]] || sheet=world_total
            expect_equal "$(figures "$sheet" "${kinds[kind]}" bytes resources)" "$(grep "^$world $kind " held |
                cut -d ' ' -f 2- | sort -u | awk '{sum += 1000 * $2 + $1 + 1} END {print sum, NR}')" "$sheet, $kind"
        done
    done
    [ "$(cut -d ' ' -f 2- held | sort | uniq -d | wc -l)" -gt 10 ] || fail "the worlds share too little to tell"
    expect_equal "$(jq -c '.sheets["world_residency/A"].rows.Mesh.estimates' dump.json)" '["bytes"]'
}

test_streaming_demands_pressure_and_the_engines_figures() {
    story | play
    local row expected
    while read -r row expected; do
        expect_equal "$(figures world_streaming/Lobby "$row" value count)" "$expected" "$row"
    done <<'EOF'
Candidates 9 absent
Objects 2 absent
In 0.75 3
Out 0.25 1
Bytes 4096 absent
QuickReentries 0.25 1
PendingPreloads 1 absent
PreloadSuccess 0.5 2
EOF
    expect_equal "$(figures world_demands/Lobby LogicallyReady p95 count)" '40 1'
    expect_equal "$(figures world_demands/Lobby FirstPresented p95 count)" '80 1'
    expect_equal "$(figures world_memory/Lobby PressureToRelease value)" 200
    expect_equal "$(figures world_memory/Lobby UnderPressure value)" 0
    expect_equal "$(figures world_engine/Lobby DrawCalls last mean max)" '300 200 300'
    expect_equal "$(figures world_engine/Lobby LodSwitches rate)" 2
    expect_equal "$(figures world_engine/Lobby GpuTime last)" 4
    expect_equal "$(figures world_engine/Lobby Rebuilds last mean rate)" '5 4 0.5'
    expect_equal "$(figures world_rebuilds/Lobby 1 time size trigger reason fallback)" '5 9 Moved OutOfDate Old'
    expect_equal "$(figures world_rebuilds/Lobby 1/Merge time) $(figures world_rebuilds/Lobby 2 fallback)" '4 none'
}

test_a_dedicated_server_has_no_render_figures_even_if_it_feeds_them() {
    { feed S server 'presented 80' "report $DRAW_CALLS 5" && frames S 2 10; } | play
    expect_equal "$(figures world_demands/S LogicallyReady max)" 40
    expect_equal "$(figures world_demands/S FirstPresented mean p95 max count)" 'null null null null'
    expect_words "$(show 'stat world S')" 'Draw calls n/a n/a n/a n/a a server draws nothing'
}

test_what_was_never_fed_is_unavailable_and_never_zero() {
    { feed Empty '' && frames Other 5 10; } | play
    expect_equal "$(jq -c '[.sheets[] | select(.subject == "Empty") | .rows[].values | del(.budget)[]]
        | [length > 60, unique]' dump.json)" '[true,[null]]'
    expect_no_match "$(show 'stat world Empty' | sed -n '/^Empty/,$p')" ' 0( |/|$)'
}

test_a_quiet_window_counts_zero_and_has_no_average() {
    { story && feed Lobby pressure && frames Server 30 1000; } | play
    expect_equal "$(figures world_frames/Lobby All frames mean over_budget)" '0 null null'
    expect_equal "$(figures world_streaming/Lobby In value) $(figures world_streaming/Lobby PreloadSuccess value)" '0 null'
    expect_equal "$(figures world_engine/Lobby DrawCalls last mean)" '300 null'
    expect_equal "$(figures world_memory/Lobby UnderPressure value)" 30000
    expect_equal "$(jq -c '.sheets["world_memory/Lobby"].rows.PressureToRelease | [.values.value, .window_s]' dump.json)" \
        '[200,32.8]'
}

test_only_the_newest_four_rebuilds_are_listed() {
    feed W 'rebuild '{1..6}' 1' | play
    expect_equal "$(jq -c '[.sheets["world_rebuilds/W"].rows[].values.size | values]' dump.json)" '[6,5,4,3]'
}

# An event takes 24 bytes of a ring of 1 MiB, so the newest 43,690 are left, and the first of them opens the window.
test_a_window_whose_events_gave_way_is_as_short_as_what_is_left() {
    { feed W "report $BUDGET 50000" && frames W 50000 0.1; } | play
    expect_equal "$(figures world_frames/W All frames over_budget)" '43689 43689'
    expect_equal "$(jq -c '.sheets["world_frames/W"] | [.window_s, .sample_rate]' dump.json)" '[4.3689,10000]'
}

run_tests
