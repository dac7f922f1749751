#!/bin/bash
# A duration is spelled the same way wherever one is taken, and a bare number has the unit of its place.

# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"

readonly NINETY_SECONDS=(90s 90000ms 1.5m 1m30s 1:30 0.025H)

# A capture without times, whose Audio grows by 1 MiB a row.
write_capture() {
    { echo Audio,Total, && seq -f %g.00,100.00, 0 9; } >game.csv
}

test_interval_option_and_moments() {
    write_capture
    for duration in "${NINETY_SECONDS[@]}" 90; do
        expect_status 0 llmtop diff game.csv@start @3m --interval "$duration"
        expect_match "$(cat out)" '^ +\+2.00 MiB .* Audio$'
        expect_status 0 llmtop diff game.csv@start "@$duration" --interval 30
        expect_match "$(cat out)" '^ +\+3.00 MiB .* Audio$'
    done
    expect_status 0 llmtop diff game.csv@start @500ms --interval 250ms
    expect_match "$(cat out)" '^ +\+2.00 MiB .* Audio$'
}

test_seek() {
    write_capture
    for duration in "${NINETY_SECONDS[@]}" 90; do
        expect_match "$(llmtop exec game.csv --interval 30 "seek $duration" 'stat llmfull')" 'Audio +3\.00'
    done
}

test_settings_at_the_prompt() {
    start_actor 'hold Audio 1000'
    for duration in "${NINETY_SECONDS[@]}" 90; do
        expect_match "$(llmtop exec "$probe" "LLM.LLMWriteInterval $duration" LLM.LLMWriteInterval)" ' = 90$'
    done
    for duration in "${NINETY_SECONDS[@]}" 90000; do
        llmtop exec "$probe" 't.HitchFrameTimeThreshold 1' >/dev/null
        expect_match "$(llmtop exec "$probe" "t.HitchFrameTimeThreshold $duration" t.HitchFrameTimeThreshold)" ' = 90000$'
    done
}

test_hitch_threshold_as_a_switch() {
    for duration in "${NINETY_SECONDS[@]}" 90000; do
        start_probe env LLM_OPTIONS="-LLM t.HitchFrameTimeThreshold=$duration" actor serve
        expect_match "$(llmtop exec "$probe" t.HitchFrameTimeThreshold)" ' = 90000$'
        stop_probe
    done
}

# At the default of 5 s, these rows would take longer than wait_until waits.
test_write_interval_as_a_switch() {
    start_probe env LLM_OPTIONS='-LLMCSV=rows LLM.LLMWriteInterval=5ms' actor serve
    wait_until has_lines 12 'rows/LLM_*.csv'
    stop_probe
}

test_trace_seconds() {
    start_actor 'hold Audio 1000'
    expect_status 0 timeout 40 llmtop trace "$probe" --seconds 50ms -o trace.json
}

test_stat_budgets() {
    expect_status 0 llmtop run --headless --save game.llm actor "frames Audio 5"
    for duration in "${NINETY_SECONDS[@]}"; do
        expect_status 0 llmtop check game.llm --all --budget "stat:unit/Frame.max=$duration"
        expect_match "$(cat out)" 'unit/Frame.max .* budget of 90.00 s'
    done
}

run_tests
