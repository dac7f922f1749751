#!/bin/bash
# Worlds of running programs, on the system's clock: the puppet, and the demo in a terminal of 80x24.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/worlds/lib.sh"
# shellcheck source=../console/tmux.sh
source "$SOURCE_DIR/tests/console/tmux.sh"

# The program reads its RSS at each mark. A slope takes at most two samples a second.
test_the_slope_of_rss_matches_its_uneven_measurements() {
    need jq
    start_probe "$PUPPET" real
    local wait time total
    for wait in 600 1500 600 900; do
        tell "pass $wait; world W mark; Game allocate $(((wait + 400) << 12))"
    done
    llmtop record "$probe" --count 1 -o uneven.llm
    llmtop dump --json uneven.llm >dump.json
    llmtop csv uneven.llm -o - | awk -F, '$2 == "default" && $3 == "Total" && $4 != "" {print $1, $4}' |
        while read -r time total; do echo "$(date -d "$time" +%s.%N) $total"; done |
        awk 'NR == 1 || $1 - last >= 0.5 {print; last = $1}' >samples
    local expected
    expected=$(least_squares <samples)
    expect_near "$(figures world_memory/W ResidentSlope value)" "$expected" $((${expected%.*} / 50)) 'the slope'
}

demo_has_streamed() {
    llmtop dump --json "$target" >dump.json 2>/dev/null &&
        jq -e '.sheets | .["world_demands/Client"].rows.FirstPresented.values.count > 0 and
            .["world_demands/Server"].rows.LogicallyReady.values.count > 0 and .["world_rebuilds/Client"] != null' \
            dump.json >/dev/null
}

expect_the_demos_worlds() {
    expect_equal "$(jq -c '.sheets.world.rows | keys' dump.json)" '["Client","Server"]'
    expect_equal "$(figures world_frames/Server All budget)" 33.333333
    expect_equal "$(figures world_demands/Server FirstPresented p95) $(figures world_engine/Server DrawCalls last)" 'null null'
    expect_equal "$(figures world_rebuilds/Client 1 trigger reason)" 'PlayerMoved ProxiesOutOfDate'
    expect_between "$(figures world_streaming/Client Candidates value)" 15 15 "the props within 7 of the player"
    expect_between "$(figures world_streaming/Server Candidates value)" 23 23 "the props within 11"
}

test_the_demos_two_worlds_show_to_a_late_console_and_after_a_kill() {
    need llm-demo jq
    llm-demo -LLM >log &
    target=$!
    on_exit 'jobs -pr | xargs -r kill'
    wait_until demo_has_streamed
    expect_the_demos_worlds

    open_shell
    enter "llmtop $target"
    see LIVE
    enter ':stat only world'
    see '^  Server +[<0-9.]+ ms .*samples/s'
    see '^All worlds: residency  an estimate'
    press Enter
    see '^Client: streaming'
    press -l ':stat none'
    press Enter
    press -l ':stat world s'
    press Tab
    see '^:stat world Server'
    press Enter
    see '^Server: frames  budget 33.3 ms'

    kill -KILL "$target"
    wait "$target" 2>/dev/null || true
    see DEAD
    llmtop dump --json "$target" >dump.json
    expect_the_demos_worlds
}

test_a_recording_of_the_demo_has_both_worlds() {
    need llm-demo jq
    expect_status 0 llmtop run --headless --save game.llm -- llm-demo --frames 60
    llmtop dump --json game.llm >dump.json
    expect_the_demos_worlds
    expect_equal "$(figures world_streaming/Client Objects value)" 0 'the objects after the last was unloaded'
}

run_tests
