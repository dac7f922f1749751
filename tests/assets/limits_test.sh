#!/bin/bash
# More demands than there is room for.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/assets/lib.sh"

# Prints the ids of the demands that stand in this state, in order.
ids_at() {
    llmtop dump --json "$2" | sed -nE "/\"state\": \"$1\"/s/.*\"demand\": ([0-9]+).*/\1/p" | sort -n
}

# expect_all_counted VIEW
expect_all_counted() {
    local kept dropped
    kept=$(sed -nE 's/^([0-9]+) demands:.*/\1/p' <<<"$1")
    dropped=$(sed -nE 's/^Dropped for lack of room: ([0-9]+) finished, 0 unfinished\.$/\1/p' <<<"$1")
    expect_between "$dropped" 1 99000 "dropped, in"$'\n'"$1"$'\n'
    expect_equal $((kept + dropped)) 100000 "kept and dropped"
}

test_stuck_demands_outlast_100000_in_the_program() {
    start_streamer
    tell_probe flood 100000 100
    expect_equal "$(ids_at Resident "$probe")" "$(seq 100 100 100000)"
    expect_all_counted "$(llmtop exec "$probe" 'stat assets')"
    expect_between "$(llmtop dump --json "$probe" | jq .overhead.Total.bytes)" 1 $((24 << 20)) "the tracker's memory"
}

test_the_program_counts_unfinished_demands_that_it_drops() {
    start_streamer
    tell_probe flood 40000 1
    local view
    view=$(llmtop exec "$probe" 'stat assets')
    expect_match "$view" "^Dropped for lack of room: 0 finished, $((40000 - 32768)) unfinished\.\$"
    expect_match "$view" '^The first 5000 are listed'
    expect_answer "$(llmtop exec "$probe" 'why /Flood/40000')" Resident "$CHECK_ACTOR"
}

# Long names fill the room with few lines. The lines that finish demands come first, and their earlier ones long after.
test_stuck_demands_outlast_100000_in_a_log() {
    awk -v long="$(printf %0250d 0)" '
        function event(id, from, to) {
            printf "{\"asset\":\"%s%d\",\"revision\":\"%s\",\"demand\":%d,\"from\":\"%s\",\"to\":\"%s\",", long, id % 9999, long, id, from, to
            printf "\"begin\":%d,\"end\":%d}\n", id, id + 1
        }
        BEGIN {
            for (id = 1; id <= 100000; id++)
                if (id % 100) event(id, "Resident", "MaterializedLogic"); else event(id, "Installed", "Resident")
            for (id = 1; id <= 100000; id += 7) event(id, "Installed", "Resident")
        }' >log
    expect_equal "$(ids_at Resident log)" "$(seq 100 100 100000)"
    expect_all_counted "$(ulimit -d $((96 << 10)) && llmtop exec log 'stat assets')"
}

has_recorded() {
    [ "$(ids_at Resident game.llm 2>/dev/null | wc -l)" = "$1" ]
}

test_a_demand_that_finished_and_went_between_two_moments_is_not_stuck_in_the_recording() {
    start_streamer
    tell_probe begin Hero
    go Resident
    llmtop record "$probe" --interval 1000 -o game.llm 8>&- &
    local recorder=$!
    wait_until has_recorded 1
    go MaterializedLogic
    tell_probe flood 99999 10000
    stop_probe
    wait $recorder
    expect_equal "$(ids_at Resident game.llm)" "$(seq 10000 10000 90000)"
    expect_all_counted "$(llmtop exec game.llm 'stat assets')"
}

test_a_slot_that_changes_while_it_is_read_is_never_torn() {
    start_streamer
    tell_probe 'flood 5000 10000; churn'
    for _ in 1 2 3; do
        # shellcheck disable=SC2016 # the variables are not the shell's
        expect_equal "$(demands '.demand as $id | .asset == "/Flood/\($id % 50000)" and all(.events[]; .bytes == $id)' \
            "$probe" | sort -u)" true
    done
}

run_tests
