#!/bin/bash
# A moment's resident figures are its own, estimates, or unavailable, and never those of an earlier moment.
# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"
# shellcheck source=tests/export/html/lib.sh
source "$SOURCE_DIR/tests/export/html/lib.sh"

readonly MIB=$((1 << 20)) LEVEL='mark begin load 100 mark end unload 100 mark unloaded'

start_loader() {
    start_probe env LLM_OPTIONS=-LLM loader "$@"
}

kill_loader() {
    kill -KILL "$probe"
    stop_probe 2>/dev/null || true
}

# change TARGET FROM TO GROUP ROW: as diff prints it.
change() {
    llmtop diff "$1@$2" "@$3" --group "$4" 2>/dev/null | awk -v row="$5" '$NF == row { print $1 }'
}

# expect_near BYTES FILE: within 1 MiB of the RSS that the program noted.
expect_near() {
    expect_between "$1" $(($(cat "$2") - MIB)) $(($(cat "$2") + MIB)) "the RSS at '$2'"
}

expect_the_level_in_total() {
    expect_match "$(change "$1" begin end platform Total)" '^\+(9[89]|10[0-3])\.'
    expect_match "$(change "$1" end unloaded platform Total)" '^-(9[89]|10[0-3])\.'
    expect_match "$(change "$1" begin end default Total)" '^~?\+(9[89]|10[0-3])\.'
    expect_match "$(change "$1" end unloaded default Total)" '^~?-(9[89]|10[0-3])\.'
    expect_sums "$1"
}

# In every moment and group that has them.
expect_sums() {
    llmtop csv "$1" --count 8 --interval 0.001 -o - 2>/dev/null | awk -F, '
        $3 == "Total" { total = $4 }
        $3 == "TrackedTotal" { tracked = $4 }
        $3 == "Untracked" && ($4 == "") != (tracked == "") { exit 1 }
        $3 == "Untracked" && $4 != "" && total != tracked + $4 { exit 1 }' || fail "the totals do not add up"
}

test_marks_have_their_own_rss_in_a_live_process() {
    start_loader "$LEVEL"
    expect_the_level_in_total "$probe"
}

test_marks_have_their_own_rss_in_a_dead_process_that_nobody_watched() {
    start_loader "$LEVEL"
    kill_loader
    expect_the_level_in_total "$probe"
    expect_near "$(figure "$probe" .platform.Total.bytes)" unloaded
    expect_near "$(figure "$probe" .platform.Total.peak)" end
    expect_equal "$(figure "$probe" '[.platform.FMalloc.bytes, .platform.Untracked.bytes] | tojson')" '[null,null]'
}

test_marks_have_their_own_rss_in_a_recording_and_its_report() {
    echo "$LEVEL" | llmtop run --headless --save level.llm -- loader >/dev/null
    expect_the_level_in_total level.llm
    visit level.llm <<'EOF'
const between = (...names) => page.run(names => names.forEach((name, i) => {
    const select = document.querySelectorAll('.pickers select')[i];
    select.selectedIndex = [...select.options].findIndex(({text}) => text.split(' ').slice(1).join(' ') === name);
    select.dispatchEvent(new Event('change'));
}), names);
await between('begin', 'end');
assert.match((await page.texts('.note')).join(), /Total changed by ~?\+(9[89]|10[0-3])\./);
await between('end', 'unloaded');
assert.match((await page.texts('.note')).join(), /Total changed by ~?−(9[89]|10[0-3])\./);
EOF
}

test_what_the_heap_explains_goes_to_the_allocator_as_an_estimate() {
    start_loader 'load 1'
    llmtop dump --json "$probe" >/dev/null
    tell_probe "$LEVEL"
    kill_loader
    expect_match "$(change "$probe" begin end platform FMalloc)" '^~\+(9[89]|10[0-3])\.'
    expect_sums "$probe"
}

test_growth_with_no_known_cause_is_in_total_alone() {
    start_loader 'load 1'
    llmtop dump --json "$probe" >/dev/null
    tell_probe 'mark before map 100 mark after'
    kill_loader
    expect_match "$(change "$probe" before after platform Total)" '^\+(9[89]|10[0-3])\.'
    llmtop dump --json "$probe" >dead.json
    expect_near "$(jq .platform.Total.bytes dead.json)" after
    expect_equal "$(jq -c '[.default[("FMallocUnused", "Mappings", "Untracked")].bytes]' dead.json)" '[null,null,null]'
    expect_between "$(jq .platform.FMalloc.peak dead.json)" "$MIB" $((2 * MIB))
    expect_match "$(jq -r '.warnings[]' dead.json)" 'changed too much after it was last measured'
}

test_a_little_growth_of_large_mappings_is_shared_among_them() {
    start_loader 'map 100'
    llmtop dump --json "$probe" >/dev/null
    tell_probe 'map 5 mark after'
    kill_loader
    llmtop dump --json "$probe" >dead.json
    expect_between "$(jq .default.Mappings.bytes dead.json)" $((104 * MIB)) $((106 * MIB))
    expect_between "$(jq '.default.Mappings | select(.estimate).error' dead.json)" $((4 * MIB)) $((6 * MIB))
    expect_equal "$(jq '[.platform_sets.Modules[].bytes] | add' dead.json)" "$(jq .default.Mappings.bytes dead.json)"
}

# The program reads its RSS only every few milliseconds, so it takes its last steps slowly.
test_a_process_that_was_killed_while_it_grew_keeps_its_total() {
    start_loader
    llmtop dump --json "$probe" >/dev/null
    tell_probe 'load 100'
    sleep 0.02
    tell_probe 'load 2 note last'
    kill_loader
    llmtop dump --json "$probe" >dead.json
    local error
    error=$(jq '(.platform.Total.error // 0) + 1048576' dead.json)
    expect_between "$error" "$MIB" $((12 * MIB))
    expect_between "$(jq .platform.Total.bytes dead.json)" $(($(cat last) - error)) $(($(cat last) + error))
    expect_between "$(jq .default.FMallocUnused.bytes dead.json)" $((-2 * MIB)) $((5 * MIB))
}

test_the_last_moment_of_a_run_has_the_rss_at_exit() {
    echo 'map 50 note last' | llmtop run --headless --save run.llm -- loader >/dev/null
    expect_near "$(figure run.llm .platform.Total.bytes)" last
}

test_an_untracked_process_that_has_ended_is_dated_by_its_last_reading() {
    start_probe loader 'load 20'
    start_job llmtop record "$probe" --interval 1000 -o plain.llm
    wait_until holds plain.llm '.state == "live"'
    stop_probe
    finish_job 0
    expect_equal "$(figure plain.llm '[.state, .time == .measured, .platform.Total.bytes > 20e6] | tojson')" \
        '["exited",true,true]'
}

# Recorded by 0.1.0, which gave the mark "Load end" the reading from before the load.
test_an_old_recording_no_longer_shows_a_reading_under_a_later_mark() {
    local old=$SOURCE_DIR/tests/cli/marks-v1.llm
    expect_equal "$(change "$old" 'Load begin' 'Load end' default Total)" n/a
    expect_equal "$(change "$old" 'Load begin' 'Load end' default Textures)" +100.00
    expect_match "$(change "$old" 'Load begin' 1.9s default Total)" '^~?\+100\.'
}

run_tests
