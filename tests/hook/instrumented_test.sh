#!/bin/bash
# Frame stats, commands and assets in a host that forks, jumps, passes their limits or runs out of room.
# shellcheck source=tests/hook/lib.sh
. "$SOURCE_DIR/tests/hook/lib.sh"

# expect_calls SHEET JSON: the calls of every row that has them, in the one frame that the probe has timed.
expect_calls() {
    expect_figure ".sheets[\"$1\"].rows | map_values(.values.calls // empty)" "$2"
}

# expect_row SHEET ROW COLUMN VALUE
expect_row() {
    expect_figure ".sheets[\"$1\"].rows[\"$2\"].values.$3" "$4"
}

# expect_warned SCENARIO WARNING...: for those whose dump would be large. The program runs on to its end.
expect_warned() {
    local view warning
    start_probe instrumented "$1" -LLM
    view=$(llmtop exec "$probe" 'stat llmoverhead' 2>&1 | tr -s ' \n' ' ')
    for warning in "${@:2}"; do
        expect_match "$view" " $warning"
    done
    stop_probe
}

test_a_child_leaves_its_parents_scopes_and_finishes_its_demands() {
    observe instrumented fork_midway
    expect_calls tree/Game '{"Forked/Child":1}'
    expect_calls tree/Commands '{"Forked/Inherited":1}'
    expect_row commands/origin Main/Outer/Inherited calls 1
    expect_row group_counters/Game Total last 7
    expect_figure '[.demands[] | .asset, .world, .state, .faults]' '["/Hero","Lobby","FirstPresented",0]'
    expect_losses '{}'

    tell_probe the parent
    probe=$probe_job look
    expect_calls tree/Game '{"Main/Outer":1,"Main/Outer/Forking":1}'
    expect_row group_counters/Game Total last 5
    expect_figure '[.demands[] | .asset, .state]' '["/Hero","Resident"]'
    expect_losses '{}'
    stop_probe
    expect_no_files
}

test_a_child_waits_for_no_lock_of_a_thread_that_it_left_behind() {
    instrumented fork_among_threads -LLM </dev/null >/dev/null
    expect_no_files
}

test_the_scope_around_a_longjmp_ends_those_that_it_skipped() {
    observe instrumented jump_out
    expect_calls tree/Game \
        '{"Main/Protected":1000,"Main/Protected/Script":1000,"Main/Protected/Script/Throw":1000,"Main/After":1}'
    expect_calls group/Commands '{"Call":1000}'
    expect_tag After 100 1
    expect_losses '{}'
}

test_a_mark_ends_the_scopes_that_a_longjmp_skipped() {
    observe instrumented jump_to_a_mark
    expect_calls tree/Game '{"Main/Outer":1,"Main/Outer/Script":10,"Main/Outer/Script/Throw":10,"Main/Outer/After":1}'
    expect_losses '{}'
}

test_a_scope_that_is_left_on_another_thread_or_twice_is_warned_of() {
    observe instrumented wrong_order
    expect_calls tree/Game '{"Main/Moved":1,"Main/After":1}'
    expect_losses '{"CycleOrder":2}'
    expect_warning '^2 cycle scopes ended on another thread'
}

test_5000_threads_that_end_inside_scopes_share_their_places() {
    observe instrumented short_threads
    expect_calls group/Game '{"Work":5000}'
    expect_calls group/Commands '{"Job":5000}'
    expect_row group_counters/Game Total last 5000
    expect_between "$(figure '.sheets.unit_threads.rows | length')" 2 3 "threads in the view"
    expect_between "$(figure .overhead.Total.bytes)" 1 $((6 * MIB)) "the tracker's memory"
    expect_losses '{}'
}

test_there_may_be_510_groups() {
    observe instrumented many_groups
    expect_figure '.sheets | [has("group/Group509"), has("group/Group510")]' '[true,false]'
    expect_losses '{"Stats":10}'
    expect_warning '^10 stats could not be registered'
}

test_there_may_be_65535_stats() {
    observe instrumented many_stats
    expect_row group_counters/Game Total last 2
    expect_losses '{"Stats":10}'
}

test_there_may_be_200000_names() {
    expect_warned many_labels '10 names of a stat, phase'
}

test_there_may_be_65535_places_though_no_frame_holds_them_all() {
    expect_warned many_places '10 cycle scopes went untimed' '1 frame could not be kept in full'
}

test_cycle_scopes_may_be_256_deep() {
    observe instrumented deep_scopes
    expect_figure '.sheets["group/Game"].rows | [has("Level11"), has("Level10")]' '[true,false]'
    expect_row tree/Game Main/After calls 1
    expect_losses '{"Cycles":10}'
}

# Only 512 threads can have a block of spans. Of the 1,023 that are timed, the main one comes after the rest have ended.
test_1023_threads_may_time_at_once() {
    observe instrumented many_threads
    expect_calls group/Game '{"Crowd":1023}'
    expect_losses '{"Cycles":10,"Spans":510}'
    expect_warning '^10 cycle scopes went untimed'
    expect_warning '^510 cycle scopes left no detail'
}

test_a_chain_that_is_too_long_keeps_its_first_cause() {
    observe instrumented long_chain
    expect_row commands/origin Main/FirstCause calls 16
    expect_figure '.sheets["commands/origin"].rows | keys | map([scan("Main/")] | length) | max' 6
    expect_losses '{}'
}

test_there_may_be_63_worlds() {
    observe instrumented many_worlds
    expect_figure '[.demands[].world != null] | [map(select(.)), . | length]' '[63,73]'
    expect_losses '{"WorldEvents":10}'
    expect_warning 'keep to 63 worlds'
}

test_there_may_be_32768_unfinished_demands() {
    expect_warned many_demands '10 unfinished demands had to be dropped'
}

test_faults_do_not_crowd_out_a_demands_events() {
    observe instrumented many_faults
    expect_figure '.demands[0] | [.faults, (.events[] | select(.fault | not).to)]' \
        '[23,"Resident","Materialized","PresentationReady","FirstPresented"]'
}

test_a_missing_name_is_a_bad_call() {
    observe instrumented missing_names
    expect_calls group/Game '{"Orphan":1}'
    expect_row commands/origin '(unknown)' calls 1
    expect_figure '[.demands[].asset]' '["/Hero"]'
    expect_losses '{"BadCalls":12}'
}

test_a_name_may_have_255_bytes() {
    local name
    name=$(printf %255s '' | tr ' ' x)
    observe instrumented longest_names
    expect_calls tree/Game "{\"$name/$name\":1}"
    expect_figure '[.demands[] | .asset, .revision, .target, .world] | unique[]' "$name"
    expect_losses '{}'
}

test_a_longer_name_becomes_other() {
    observe instrumented overlong_names
    expect_calls tree/Game '{"(other)/(other)":1}'
    expect_calls group/Commands '{"Command":1}'
    expect_figure '[.demands[] | .asset, .revision, .target, .world] | unique[]' '(other)'
    expect_warning 'names of a stat, phase.* became \(other\)'
}

test_with_the_tracker_off_every_call_passes_through() {
    local scenario
    for scenario in ordinary fork_midway fork_among_threads jump_out wrong_order many_{groups,stats,worlds,faults} \
        long_chain missing_names overlong_names; do
        expect_status 0 instrumented "$scenario" </dev/null
        expect_equal "$(cat err)" "" "what $scenario said"
    done
    expect_no_files
}

test_a_folder_that_fills_up_costs_figures_and_is_warned_of() {
    mount_folder size=1m
    observe instrumented outgrow_the_folder
    fill_folder
    tell_probe grow
    look
    expect_row group_counters/Game Total last 2000
    expect_figure '.losses | [.Labels, .Stats, .Cycles, .Frames, .WorldEvents, .Children] | min > 0' true
    expect_warning "room in the segment's folder"
    stop_probe
    expect_equal "$(segments)" 0 segments
}

# Each page that is freed lets one more table begin, until the program has all that it needs.
test_it_runs_with_any_room_in_the_folder() {
    mount_folder size=1m
    local pages
    fill_folder
    for ((pages = 0; pages < 64; pages++)); do
        expect_status 0 instrumented fork_midway -LLM </dev/null
        expect_equal "$(segments)" 0 "segments, with $pages free pages"
        truncate --size=-4096 "$LLM_DIR/filler"
    done
    observe instrumented fork_midway
    expect_losses '{}'
}

run_tests
