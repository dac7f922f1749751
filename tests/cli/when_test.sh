#!/bin/bash
# TARGET@WHEN and TARGET@A..B, in each subcommand that reads and on each kind of target.

# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"
readonly MIB=1048576
readonly STORY=("hold Audio $MIB" 'mark menu' "hold Net $((2 * MIB))" 'mark level' "spike Burst $((40 * MIB))"
    "hold Net $((4 * MIB))" 'mark menu' "hold World $MIB")

# The marks come after the recording has begun.
record_actor() {
    start_job llmtop run --headless --interval 1000 --save "$1" -- actor 'await go' "${@:2}"
    wait_until holds "$1" '.state == "live"'
    touch go
    finish_job 0
}

write_csv() {
    printf 'Time,Total,Audio,\n0,9.00,1.00,\n5,15.00,7.00,\n10,12.00,4.00,\n15,10.00,2.00,\n' >"$1"
}

# tags TARGET: Audio, Net and World in MiB.
tags() {
    figure "$1" '[.default[("Audio", "Net", "World")].bytes | (. // 0) / 1048576] | join(" ")'
}

# long_values TARGET ROW: in MiB, from each moment that csv writes.
long_values() {
    llmtop csv "$1" -o - | awk -F, -v row="$2" '$2 == "default" && $3 == row { print $4 / 1048576 }' | uniq | xargs
}

expect_the_story() {
    expect_equal "$(tags "$1@menu#1")" '1 0 0'
    expect_equal "$(tags "$1@level")" '1 2 0'
    expect_equal "$(tags "$1@LEVEL")" '1 2 0'
    expect_equal "$(tags "$1@menu")" '1 6 0'
    expect_equal "$(tags "$1@end")" '1 6 1'
    expect_equal "$(tags "$1")" '1 6 1'
    expect_equal "$(tags "$1@peak")" '1 2 0'
    expect_equal "$(figure "$1@peak" '[.is_peak, .default.Burst.bytes] | tojson')" "[true,$((40 * MIB))]"
    expect_equal "$(figure "$1" .is_peak)" null
    expect_match "$(llmtop stacks "$1@peak")" "^Burst;.*hold $((40 * MIB))\$"
    expect_match "$(llmtop exec "$1@peak" 'stat llmfull')" '^(▸|▾|>|v)? *Burst +40\.00'
    expect_match "$(llmtop exec "$1@level..menu" 'stat llmfull' 'seek peak')" '^(▸|▾|>|v)? *Burst +40\.00'
    expect_match "$(llmtop exec "$1@level" 'stat llmfull' 'seek end')" '^(▸|▾|>|v)? *Net +6\.00'
    expect_match "$(llmtop diff "$1@level" @peak 2>/dev/null)" '^ +\+40\.00 MiB .* Burst$'
    expect_equal "$(long_values "$1@peak" Burst)" 40
    expect_equal "$(figure "$1@level" '[.marks[].name] | join(" ")')" 'menu level'

    expect_match "$(llmtop exec "$1@level" 'stat llmfull')" '^(▸|>)? *Net .* 2\.00'
    expect_match "$(llmtop prometheus "$1@level")" "tag=\"Net\".* $((2 * MIB))\$"
    expect_equal "$(long_values "$1@level" Net)" 2
    expect_equal "$(long_values "$1@level..menu" Net)" '2 6'
    expect_status 0 llmtop check "$1@start..level" --budget Net=3M
    expect_status 1 llmtop check "$1@level..menu" --budget Net=3M

    expect_status 0 llmtop record "$1@level..menu" -o part.llm
    expect_equal "$(tags part.llm@start), $(tags part.llm)" '1 2 0, 1 6 0'
    expect_equal "$(figure part.llm@peak .default.Burst.bytes)" $((40 * MIB))
    expect_status 0 llmtop record "$1@..level" -o early.llm
    expect_equal "$(tags early.llm@peak), $(figure early.llm@peak '.default.Burst.bytes // 0')" '1 2 0, 0'
    expect_status 0 llmtop trace "$1@level..menu" -o part.json
    expect_equal "$(jq -r '[.traceEvents[] | select(.cat == "mark").name] | join(" ")' part.json)" 'level menu'
    expect_status 0 llmtop report "$1@..level" -o part.html
    if grep -q '"World"' part.html; then fail "the report has a tag from after its range"; fi
}

test_a_live_process_is_read_at_any_moment() {
    start_actor "${STORY[@]}"
    expect_the_story "$probe"
}

test_a_dead_process_is_read_at_any_moment() {
    dead_actor "${STORY[@]}"
    expect_the_story "$dead"
}

test_a_recording_is_read_at_any_moment() {
    record_actor a.llm "${STORY[@]}"
    expect_the_story a.llm
}

test_a_csv_capture_is_read_at_any_moment() {
    write_csv a.csv
    expect_equal "$(tags a.csv@start), $(tags a.csv@10s), $(tags a.csv@end-6s)" '1 0 0, 4 0 0, 4 0 0'
    expect_equal "$(tags a.csv@peak)" '7 0 0'
    expect_equal "$(long_values a.csv@5s..10s Audio), $(long_values a.csv@peak.. Audio)" '7 4, 7 4 2'
    expect_match "$(llmtop exec a.csv@5s.. 'stat llmfull' 'seek 5s')" '^ *Audio .* 4\.00'
}

test_a_name_that_the_program_or_the_user_gave_comes_first() {
    record_actor a@peak.llm "hold Audio $MIB" 'mark peak' "hold Audio $MIB" 'mark a..b' "hold Audio $MIB" 'mark b' \
        "hold Audio $MIB"
    expect_equal "$(tags a@peak.llm)" '4 0 0'
    expect_equal "$(tags a@peak.llm@peak), $(tags a@peak.llm@a..b), $(tags a@peak.llm@PEAK)" '1 0 0, 2 0 0, 4 0 0'
    expect_equal "$(long_values a@peak.llm@a..b..b Audio), $(long_values a@peak.llm@peak..a..b Audio)" '2 3, 1 2'
    write_csv a@peak.llm@end
    expect_equal "$(tags a@peak.llm@end)" '2 0 0'
}

test_two_marks_are_compared_by_function_and_by_asset() {
    local story=('mark menu' "asset rock $MIB" 'mark menu' "asset rock $MIB") target
    start_job llmtop run --headless --tagsets Assets --interval 1000 --save a.llm -- actor 'await go' "${story[@]}"
    wait_until holds a.llm '.state == "live"'
    touch go
    finish_job 0
    { LLM_OPTIONS='-LLM -LLMTAGSETS=Assets' actor "${story[@]}" 'announce dead.pid' 'raise 9' || true; } 2>/dev/null
    for target in a.llm "$(cat dead.pid)"; do
        expect_match "$(llmtop diff "$target@menu#1" @menu#2 --group Functions)" '^ +\+1\.00 MiB .* hold$'
        expect_match "$(llmtop diff "$target@start" @menu#2 --group Functions)" ' 0 B .* hold$'
        expect_equal "$(llmtop exec "$target" 'seek Menu#1' 'stat llm' | grep -o 'Heap  *[0-9.]*')" \
            "$(llmtop exec "$target@menu#1" 'stat llm' | grep -o 'Heap  *[0-9.]*' || echo none)"
        expect_match "$(llmtop diff "$target@menu#1" @menu#2 --group Assets)" '^ +\+1\.00 MiB .* rock$'
    done
}

# The program's own malloc hides its heap at every moment, though only the last snapshot may say so.
test_a_range_passes_no_budget_that_the_whole_could_not() {
    local old=$SOURCE_DIR/tests/budget/own-malloc-v1.llm
    expect_status 2 llmtop check "$old" --budget Heap=1K
    expect_status 2 llmtop check "$old@start" --budget Heap=1K
}

test_a_trace_of_a_range_has_its_frames_and_misses_no_others() {
    start_actor 'frames Audio 5' 'mark begin' 'frames Audio 3' 'mark end' 'frames Audio 7'
    expect_status 0 llmtop trace "$probe@begin..end" -o part.json
    expect_equal "$(jq -c '[.traceEvents[] | select(.cat == "frame").args.number]' part.json)" '[5,6,7]'
    expect_equal "$(jq .otherData.missing_frames part.json)" 0
}

test_a_renamed_pair_takes_a_moment() {
    write_csv a@1.csv
    printf 'Time,Total,FMalloc,\n0,9.00,3.00,\n5,15.00,8.00,\n10,12.00,5.00,\n15,10.00,3.00,\n' >LLMPlatform.csv
    expect_equal "$(figure a@1.csv+LLMPlatform.csv .platform.FMalloc.bytes)" $((3 * MIB))
    expect_equal "$(figure a@1.csv+LLMPlatform.csv@5s .platform.FMalloc.bytes)" $((8 * MIB))
}

test_what_makes_no_sense_is_refused() {
    write_csv a.csv
    local command
    for command in 'dump --json' stacks prometheus 'diff a.csv'; do
        # shellcheck disable=SC2086 # several words
        expect_status 2 llmtop $command a.csv@start..end
        expect_said "is a range, and this needs one moment"
    done
    expect_status 2 llmtop csv a.csv@10s..5s -o -
    expect_said '10s comes after 5s'
    expect_status 2 llmtop csv a.csv@5s..mneu -o -
    expect_said "no mark 'mneu'"
    expect_status 2 llmtop check a.csv@5s..10s --budget Nope=1
    expect_no_match "$(cat err)" 'no mark'
    expect_status 2 llmtop dump --json absent@peak.llm
    expect_said "cannot open 'absent@peak.llm'"
    expect_status 2 llmtop report a.csv@peak -o a.csv
    expect_said 'is the target itself'
    start_probe actor serve
    expect_status 2 llmtop dump --json "$probe@peak"
    expect_said 'no figures of a heap'
}

run_tests
