#!/bin/bash
# What the real console answers at 80x24 with no flags: the peak, resident memory, calls, and rows that open.

# shellcheck source=tests/console/tmux.sh
source "$SOURCE_DIR/tests/console/tmux.sh"

# start_owners STEP...
start_owners() {
    local step
    start_probe env 'LLM_OPTIONS=-LLM -LLMTAGSETS=Assets' owners
    for step; do
        tell_probe "$step"
    done
}

kill_probe() {
    kill -KILL "$probe"
    stop_probe 2>/dev/null || true
}

watch() {
    open_shell
    enter "llmtop $1"
}

run_command() {
    press :
    enter "$1"
}

# line_of REGEX: the number of the first line of the screen that matches.
line_of() {
    screen | grep -Enm1 -- "$1" | cut -d: -f1
}

test_an_ended_program_opens_on_its_peak() {
    start_owners spike load_rock
    kill_probe
    watch "$probe"
    see 'AT PEAK -.* DEAD'
    see ' spike +64\.00'
    see 'P Last moment'
    run_command 'calls spike'
    see 'spike +owners\.c:[0-9]+ +64\.00'
    see ' main +owners\.c'
    press Escape P
    see ' load_rock +8\.00'
    lacks 'AT PEAK| spike +64\.00 +64\.00 +1 ' || fail "the peak is still shown:"$'\n'"$(screen)"
    press P
    see 'AT PEAK'
}

test_a_program_that_ends_while_it_is_watched_goes_to_its_peak() {
    start_owners spike load_rock
    watch "$probe"
    see ' load_rock +8\.00'
    press P
    see 'AT PEAK -.* LIVE'
    see ' spike +64\.00'
    see 'P Back to the present'
    press P
    see ' load_rock +8\.00'
    kill_probe
    see 'AT PEAK -.* DEAD'
    see ' spike +64\.00'
}

test_a_peak_that_was_never_touched_gives_way_to_the_peak_of_rss() {
    start_owners probe_for_room reserve_table load_rock load_rock load_rock
    watch "$probe"
    see ' load_rock +24\.00 +~?24\.00'
    kill_probe
    see 'AT RSS PEAK -.* DEAD'
    press q
    see '^shell\$'
    enter "llmtop report $probe -o report.html; llmtop $probe"
    see 'AT RSS PEAK -.* DEAD'
    [ "$(line_of ' load_rock ')" -lt "$(line_of ' Table ')" ] || fail "Table leads:"$'\n'"$(screen)"
    expect_match "$(grep -o '"words": *"[^"]*"' report.html | head -n 1)" 'at the peak of RSS'
    press P
    see ' probe_for_room +400\.00'
    lacks 'changed too much' || fail "the peak is taken for the end:"$'\n'"$(screen)"
}

test_a_kill_is_told_by_what_is_resident() {
    start_probe llmtop run --headless -- owners 2>err
    tell_probe reserve_table
    tell_probe load_rock
    wait_until eval "llmtop exec $probe 'stat llm' | grep -Eq ' load_rock +8\.00 +1 +8\.00'"
    kill_probe
    wait_until grep -q 'open it with' err
    expect_match "$(grep -A 5 'largest functions' err | xargs)" '8\.00 MiB load_rock .*200\.00 MiB reserve_table \(.* resident\)'
}

test_the_columns_stay_put_when_resident_bytes_cease_to_differ() {
    start_owners load_rock reserve_table
    watch "$probe"
    see ' Table +200\.00 '
    see 'RESIDENT'
    tell_probe free_last
    see ' Table +~?0 '
    see 'RESIDENT'
    run_command 'sort live'
    see 'TAG +▼ LIVE +PEAK'
}

test_a_function_that_has_stopped_calling_has_no_rate() {
    start_owners load_rock tiny_temp
    watch "$probe"
    run_command 'sort calls'
    see ' tiny_temp +0 .* 20,000 +0( |$)'
}

test_exec_keeps_to_the_last_moment_unless_it_is_given_another() {
    start_owners spike load_rock
    expect_match "$(llmtop exec "$probe" 'stat llm' 'seek peak')" ' spike +64\.00'
    llmtop record "$probe" -o owners.llm 8>&- 9<&- &
    local recorder=$!
    wait_until test -s owners.llm
    kill_probe
    wait $recorder
    for target in "$probe" owners.llm; do
        expect_match "$(llmtop exec "$target" 'stat llm')" ' Heap +8\.0'
        expect_match "$(llmtop exec "$target@peak" 'stat llm')" ' Heap +64\.0'
        expect_match "$(llmtop exec "$target" 'stat llm' 'seek peak')" ' spike +64\.00'
        expect_match "$(llmtop exec "$target" 'stat llm' peak peak)" ' Heap +8\.0'
    done
}

test_a_mark_compares_by_function_and_by_asset() {
    start_owners load_rock 'mark menu' load_rock
    llmtop exec "$probe" 'mark menu' 'stat llmfunctions' 'stat llmassets' >view
    expect_match "$(cat view)" ' load_rock +16\.00 +16\.00 +\+8\.00'
    expect_match "$(cat view)" ' rock +16\.00 +16\.00 +\+8\.00'
    expect_match "$(llmtop exec "$probe@start..menu" 'stat llm')" 'owners [0-9]+  RANGE  up'
    watch "$probe@menu"
    see 'PAST -'
    see ' load_rock +8\.00'
    press Space
    see ' load_rock +16\.00'
}

test_resident_bytes_show_and_sort_only_where_they_differ() {
    start_owners load_rock
    watch "$probe"
    see 'TAG +▼ LIVE +PEAK'
    tell_probe reserve_table
    see 'TAG +LIVE +▼ ?RESIDENT +PEAK'
    see ' Table +200\.00 +~?(<0\.01|[0-2]\.[0-9]+) '
    [ "$(line_of ' Untagged ')" -lt "$(line_of ' Table ')" ] || fail "Table leads:"$'\n'"$(screen)"
    run_command 'sort live'
    see 'TAG +▼ LIVE +RESIDENT'
    expect_equal "$(line_of ' Table ')" 7
}

test_scripts_find_the_figures_in_their_places() {
    start_owners reserve_table map_terrain
    llmtop exec "$probe" 'stat llm' >view
    expect_match "$(cat view)" 'TAG +LIVE +PEAK +BLOCKS +ALLOC/s +▼ ?RESIDENT +CALLS +CALLS/s +TREND'
    expect_equal "$(awk '$1 == "Mappings" { print $2 }' view)" 6.00
}

test_a_function_that_holds_nothing_leads_by_calls() {
    start_owners load_rock tiny_temp
    watch "$probe"
    see ' load_rock +8\.00'
    lacks tiny_temp || fail "idle code is shown:"$'\n'"$(screen)"
    run_command 'sort calls'
    see '▼ CALLS +CALLS/s'
    see ' tiny_temp +0 .* 20,000 '
    expect_equal "$(line_of tiny_temp)" 9
    run_command 'calls tiny_temp'
    see 'tiny_temp .* ~?20,000'
}

test_sorting_an_ended_program_by_calls_counts_the_whole_run() {
    start_owners spike tiny_temp
    kill_probe
    watch "$probe"
    see 'AT PEAK'
    run_command 'sort calls'
    see ' tiny_temp +0 .* 20,000 '
}

test_the_measured_rows_open_on_the_first_screen() {
    start_owners map_terrain map_file
    llmtop exec "$probe" 'stat llm' 'unfold Mappings' 'unfold MMIO' 'unfold ProgramSize' >view
    expect_match "$(cat view)" ' map_terrain +6\.00'
    expect_match "$(cat view)" 'level\.pak +4\.00'
    expect_match "$(cat view)" ' map_file +4\.00'
    expect_match "$(cat view)" ' libc[-.0-9a-z]*so'
    watch "$probe"
    see ' map_terrain +6\.00'
    press j j j Enter
    see '^Calls +map_terrain'
    see ' main +owners\.c'
}

test_children_never_push_the_large_rows_out() {
    start_owners fill_tags load_rock map_terrain map_file
    watch "$probe"
    press 2
    see ' Zone00 '
    for row in World Untagged Mappings MMIO ProgramSize; do
        run_command "unfold $row"
    done
    see '▾ +ProgramSize'
    for row in World Untagged Mappings MMIO; do
        see "^▾ +$row "
    done
    press -N "$(($(line_of '\([0-9]+ more\)') - 7))" j
    see '^World \([0-9]+ more\)'
    press Enter
    see ' Zone12 '
}

test_keys_reach_frames_hitches_and_demands_and_stats_are_completed() {
    need llm-demo
    open_shell
    enter 'llm-demo -LLM >log & llmtop $!; kill $!'
    see '4:Overhead +5:Frames +6:Hitches +7:Assets'
    press 5
    see '^Frame time, the last'
    see '\[5:Frames\]'
    press -l ':budget stat:unit/Frame.ma'
    press Tab
    see '^:budget stat:unit/Frame.max=$'
    press C-u
    press -l 'filter Subm'
    press Tab
    see '^:filter Submit'
    press C-u Enter 6
    see '^Hitches '
    press 7
    see 'StaleHelmet +stuck'
    press Q
}

run_tests
