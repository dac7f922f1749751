#!/bin/bash
# What `stat assets` and `why` say of a real program.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/assets/lib.sh"

why() {
    llmtop exec "$probe" "why $*"
}

test_each_last_good_state_has_its_check_and_no_other() {
    start_streamer
    local way state check
    while IFS='|' read -r way state check; do
        tell_probe begin "${way// /-}"
        # shellcheck disable=SC2086 # a list
        go $way
        expect_answer "$(why "${way// /-}")" "$state" "$check"
    done <<END
SourceValidated|SourceValidated|$CHECK_BUILD
ArtifactBuilt Failed|ArtifactBuilt|$CHECK_BUILD
ArtifactVerified|ArtifactVerified|$CHECK_DOWNLOAD
Acquired Failed Fallback PresentationReady FirstPresented|Acquired|$CHECK_DOWNLOAD
Installed|Installed|$CHECK_BUDGET
Resident Cancelled|Resident|$CHECK_ACTOR
Resident Materialized Stale Fallback|Materialized|$CHECK_ACTOR
Resident Materialized PresentationReady|PresentationReady|$CHECK_CAMERA
Resident Materialized PresentationReady FirstPresented|FirstPresented|
Resident MaterializedLogic|MaterializedLogic|
END
}

is_stuck() {
    [ "$(demands "select(.asset == \"$1\") | .standing" "$probe")" = stuck ]
}

test_a_demand_is_stuck_once_it_fails_or_falls_silent_and_is_listed_first() {
    start_streamer
    tell_probe begin Done
    go Resident MaterializedLogic
    tell_probe begin Broken
    go Acquired Failed:DiskFull
    tell_probe begin Silent
    go Resident
    llmtop dump --json "$probe" >dump.json
    expect_equal "$(jq -c '[.demands[].asset]' dump.json)" '["Broken","Silent","Done"]'
    expect_equal "$(jq -r '.demands[0].standing' dump.json)" stuck
    # However slow this machine is, the dump's own clock tells what is right.
    jq -e '(.time | (sub("\\..*"; "Z") | fromdate) + (.[19:23] | "0" + . | tonumber)) as $now | .demands[1] |
        .standing == "pending" or $now - .events[0].end > 1.99' dump.json >/dev/null
    wait_until is_stuck Silent
    expect_match "$(llmtop exec "$probe" 'stat assets')" '^3 demands: 2 stuck, 1 finished\.$'
    expect_match "$(llmtop exec "$probe" 'stat assets')" '^  Broken +stuck +Failed .* DiskFull '
    expect_no_match "$(llmtop exec "$probe" 'stat assets sil')" '^  Broken'
}

test_a_killed_program_leaves_its_demands() {
    start_streamer
    tell_probe begin Hero Lobby
    go Installed
    kill -KILL "$probe"
    wait "$probe_job" 2>/dev/null || true
    expect_match "$(why Hero)" '^Stuck at Installed for .*, when the program ended\.$'
    expect_answer "$(why Hero)" Installed "$CHECK_BUDGET"
}

test_percentiles_match_their_definition() {
    need python3
    start_streamer
    local length id=0
    RANDOM=7
    for _ in $(seq 237); do
        length=$((RANDOM * 10 + 10))
        echo $length >>lengths
        tell_probe "begin Hero; go ${NUMBER[INSTALLED]}; go ${NUMBER[RESIDENT]} 0 ${length}000"
        event Hero Installed Resident 100 "100.$(printf %06d $length)" "\"demand\": $((++id))" >>log
    done
    # The nearest rank is the least value that at least so many percent of all do not exceed.
    local expected target
    expected=$(python3 -c '
all = [int(line) for line in open("lengths")]
for percent in 50, 95, 99, 100:
    least = min(x for x in all if 100 * sum(y <= x for y in all) >= percent * len(all))
    print(" +%.2f ms" % (least / 1000), end="")')
    for target in "$probe" log; do
        expect_match "$(llmtop exec "$target" 'stat assets')" "^  Resident +237$expected\$"
    done
    expect_no_match "$(llmtop exec "$probe" 'stat assets')" '^  Installed '
}

test_each_world_has_its_own_answer() {
    start_streamer
    tell_probe begin /Game/Hero Lobby 1 r1 android 7
    go Resident Materialized PresentationReady FirstPresented
    tell_probe begin /Game/Hero Arena 1 r1 android 8
    go Resident Materialized PresentationReady
    tell_probe hold "${NUMBER[CULLED]}"
    expect_equal "$(why hero | grep -E '^(For|Held|Last)')" "For demand 8 in Arena, generation 1, r1 for android:
Held for: Culled
Last good state: PresentationReady
For demand 7 in Lobby, generation 1, r1 for android:
Last good state: FirstPresented"
    expect_answer "$(why 'Hero @lobby')" FirstPresented
    expect_answer "$(why '/Game/Hero #8')" PresentationReady "$CHECK_CAMERA"
    expect_status 2 why 'Hero #9'
    expect_match "$(cat err)" "'/Game/Hero' has no demand #9"
}

test_a_part_of_a_name_will_do() {
    start_streamer
    tell_probe 'begin /Game/Hero; begin /Game/HeroSword; begin /Game/Tree; begin /Game/HeroSword'
    expect_match "$(why hero)" '^/Game/Hero '
    expect_match "$(why swo)" '^/Game/HeroSword '
    expect_match "$(why her)" "^2 assets have 'her'"
    expect_equal "$(why her | awk '/^  \/Game/ { print $1 }' | xargs)" "/Game/Hero /Game/HeroSword"
    expect_status 2 why Rock
    expect_match "$(cat err)" "no asset's name holds 'Rock'"
}

test_earlier_fallbacks_and_a_later_success_are_told() {
    start_streamer
    tell_probe begin Hero Lobby 1
    go Acquired Failed:Timeout Fallback PresentationReady FirstPresented
    expect_match "$(why Hero)" '^A fallback was presented in its place, after Failed \(Timeout\)\.$'
    tell_probe begin Hero Lobby 2
    go Resident Materialized Stale:GenerationMismatch
    expect_match "$(why Hero)" '^Earlier fallbacks: demand 1 in Lobby at [0-9:.]+, after Failed \(Timeout\)$'
    expect_no_match "$(why Hero)" '^Since then'
    tell_probe begin Hero Lobby 3
    go Resident Materialized PresentationReady FirstPresented
    expect_match "$(why Hero)" '^Since then, demand 3 in Lobby has reached FirstPresented\.$'
}

test_memory_comes_from_the_tag_set_or_else_the_events() {
    start_streamer
    tell_probe "begin Bare; begin Told; go ${NUMBER[RESIDENT]} 0 0 $((5 << 20))"
    expect_match "$(why Bare)" "^Memory: n/a; use 'tagset Assets on'"
    expect_match "$(why Told)" '^Memory: 5.00 MiB resident, as its events say$'
    llmtop exec "$probe" 'tagset Assets on' >/dev/null
    tell_probe "begin Tagged; allocate $((3 << 20))"
    expect_match "$(why Tagged)" '^Memory: 3.00 MiB of heap in the tag set Assets$'
}

test_only_the_hitches_that_overlap_its_stages_are_listed() {
    start_streamer
    tell_probe begin Early
    go Installed
    expect_match "$(why Early)" '^Hitches: n/a'
    tell_probe "frame 0; frame 70; begin Hero; go ${NUMBER[INSTALLED]}; frame 0; frame 70; frame 0"
    tell_probe "go ${NUMBER[RESIDENT]}; frame 0; frame 70"
    # The first call begins frame 1. On a loaded machine the short frames can be hitches too.
    expect_match "$(why Hero)" '^  3 .* Resident$'
    expect_no_match "$(why Hero)" '^  [16] '
    expect_match "$(why Hero)" '^Hitches: [1-4] overlapped its stages$'
}

test_a_dedicated_server_has_no_render_figures() {
    start_streamer
    tell_probe "begin Door Server; go ${NUMBER[RESIDENT]} 0 0 0 500000; begin Door Lobby; go ${NUMBER[RESIDENT]} 0 0 0 500000"
    expect_equal "$(demands '[.world, .events[0].render_ms]' "$probe" | sort)" $'["Lobby",0.5]\n["Server",null]'
    expect_match "$(why 'Door @Server')" '^Render figures: n/a on a dedicated server$'
}

test_a_program_without_demands_says_so_and_its_dump_has_none() {
    start_streamer
    expect_status 2 why Hero
    expect_match "$(cat err)" 'no demand for an asset is known; trace them with <llm/asset.h>'
    expect_equal "$(llmtop dump --json "$probe" | jq 'has("demands")')" false
}

has_recorded() {
    [ "$(demands .state game.llm 2>/dev/null)" = "$1" ]
}

test_a_recording_answers_for_its_end_and_for_its_past() {
    start_streamer
    tell_probe begin Hero Lobby
    go Installed
    llmtop record "$probe" --interval 0.05 -o game.llm 8>&- &
    local recorder=$! live
    wait_until has_recorded Installed
    tell_probe mark installed
    go Resident Materialized Stale:GenerationMismatch
    live=$(demands . "$probe")
    stop_probe
    wait $recorder
    expect_equal "$(demands . game.llm)" "$live"
    expect_answer "$(llmtop exec game.llm 'why Hero')" Materialized "$CHECK_ACTOR"
    expect_answer "$(llmtop exec game.llm 'seek mark installed' 'why Hero')" Installed "$CHECK_BUDGET"
}

run_tests
