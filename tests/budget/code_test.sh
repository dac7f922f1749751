#!/bin/bash
# The peaks, calls and growth of libraries, functions and ruled tags, and the gates on them.

# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"
readonly MIB=1048576

run() {
    llmtop run --headless "$@"
}

# Leaves a process that nobody has watched, and its PID in $dead.
dead_stages() {
    { dead=$(LLM_OPTIONS='-LLM -LLMTAGSETS=Assets' stages "$@" die) || true; } 2>/dev/null
}

# expect_peak TARGET ROW MEBIBYTES [OPTION]...: as exact as any peak is.
expect_peak() {
    expect_between "$(llmtop dump --json "$1" "${@:4}" | jq "$2.peak")" $(($3 * MIB - 65536)) $(($3 * MIB + 65536)) "$2"
}

# expect_verdict STATUS BUDGET [OPTION]...: of `run` and of `check`, on a dead process and a recording of $stages.
expect_verdict() {
    expect_status $(($1 == 1 ? 124 : $1)) run --budget "${@:2}" -- stages "${stages[@]}"
    expect_status "$1" llmtop check a.llm --budget "${@:2}"
    expect_status "$1" llmtop check "$dead" --budget "${@:2}"
}

go_through() {
    stages=("$@")
    run --tagsets Assets --save a.llm -- stages "$@"
    dead_stages "$@"
}

test_calls_are_exact_also_where_nothing_is_held() {
    go_through hold tiny_temp big_temp
    echo 'function *_temp = Temporaries' >rules
    for target in a.llm "$dead"; do
        expect_equal "$(figure "$target" '.sets.Functions | [.tiny_temp, .big_temp, .hold] | map(.allocations) | @sh')" \
            '20000 20 1'
        expect_equal "$(llmtop dump --json "$target" --rules rules | jq .default.Temporaries.allocations)" 20020
    done
}

test_a_wrappers_calls_are_divided_by_its_samples() {
    dead_stages wrapped_many wrapped_few
    expect_equal "$(figure "$dead" '.sets.Functions | .wrapped_many.allocations + .wrapped_few.allocations')" 30003
    expect_between "$(figure "$dead" .sets.Functions.wrapped_few.allocations)" 2 4
    expect_equal "$(figure "$dead" .sets.Functions.wrapped_few.estimate)" true
}

test_a_function_has_a_true_peak_below_the_heaps() {
    go_through hold huge_spike spike
    for target in a.llm "$dead"; do
        expect_peak "$target" .sets.Functions.huge_spike 200
        expect_peak "$target" .sets.Functions.spike 40
        expect_peak "$target" .sets.Modules.stages 201
    done
    expect_verdict 1 Functions:spike=39M
    expect_verdict 0 Functions:spike=41M
    expect_equal "$(cat out)" 'passed: 0 over, 1 within'
    expect_verdict 0 Functions:hold=1M
    expect_verdict 1 Modules:stages=200M
    expect_verdict 0 Modules:stages=202M
    expect_match "$(llmtop exec "$dead" 'budget Functions:spike=39M' 'stat llm')" 'spike peaked at 40.00 MiB'
}

test_a_ruled_tag_has_the_peak_of_its_one_function_or_library() {
    go_through hold huge_spike spike other_spike
    echo 'function spike = Level/Meshes' >function.rules
    echo 'module stages = Game' >module.rules
    expect_peak "$dead" '.default["Level/Meshes"]' 40 --rules function.rules
    expect_peak a.llm .summary.Level 40 --rules function.rules
    expect_peak "$dead" .default.Game 201 --rules module.rules
    expect_verdict 1 Level=39M --rules function.rules
    expect_verdict 0 Level=41M --rules function.rules
    expect_verdict 0 Game=202M --rules module.rules
}

test_a_rule_of_several_functions_lies_between_the_highest_and_the_sum() {
    go_through huge_spike spike other_spike
    printf 'function spike = Level\nfunction other_spike = Level\n' >rules
    expect_verdict 1 Level=39M --rules rules
    expect_verdict 0 Level=71M --rules rules
    expect_verdict 2 Level=50M --rules rules
    expect_said 'not judged, because this row has no peak of its own'
    expect_match "$(llmtop exec "$dead" --rules rules 'budget Level=50M' 'stat llm')" 'unseen may have reached 70.00 MiB'
}

test_a_function_behind_a_wrapper_has_its_value_at_the_heaps_peak() {
    go_through wrapped_hold wrapped_spike
    expect_peak "$dead" .sets.Functions.wrapped_spike 60
    expect_verdict 1 Functions:wrapped_spike=59M
    expect_verdict 0 Functions:wrapped_spike=63M
    expect_verdict 0 Functions:wrapped_hold=4M
}

test_a_spike_behind_a_wrapper_and_below_the_heaps_peak_does_not_pass() {
    dead_stages wrapped_hold huge_spike wrapped_spike
    expect_status 2 llmtop check "$dead" --budget Functions:wrapped_spike=50M
    expect_status 0 llmtop check "$dead" --budget Functions:wrapped_spike=63M
    expect_status 0 llmtop check "$dead" --budget Functions:wrapped_hold=4M
    expect_peak "$dead@peak" .sets.Functions.wrapped_hold 2
}

# expect_range_verdict STATUS RANGE BUDGET
expect_range_verdict() {
    expect_status "$1" llmtop check a.llm@"$2" --budget "$3"
    expect_status "$1" llmtop check "$dead@$2" --budget "$3"
}

test_a_peak_from_before_a_range_does_not_count() {
    go_through huge_spike @a hold tiny_temp @b
    for budget in Heap=20M Untagged=20M 'Functions:*=20M' Modules:stages=20M; do
        expect_range_verdict 1 start..b "$budget"
        expect_range_verdict 0 a..b "$budget"
        expect_range_verdict 0 a..end "$budget"
    done
    expect_range_verdict 1 a..b Heap=900K
}

test_a_spike_within_a_range_is_over_or_not_judged() {
    go_through other_spike @a spike @b huge_spike @c spike @d
    expect_range_verdict 1 a..b Heap=35M
    expect_range_verdict 0 a..b Heap=41M
    expect_range_verdict 1 b..c Functions:huge_spike=100M
    expect_range_verdict 2 c..d Heap=35M
    expect_said 'not judged, because memory came and went'
    expect_range_verdict 2 c..d Functions:spike=35M
    expect_range_verdict 0 c..d Functions:spike=41M
}

test_a_range_passes_no_spike_of_an_asset_or_a_summary_group() {
    go_through asset_hold tags_hold huge_spike @a asset_spike tags_spike @b hold @c
    for budget in Assets:Map=20M summary:Engine=30M; do
        expect_range_verdict 0 start..a "$budget"
        expect_range_verdict 2 start..b "$budget"
        expect_range_verdict 2 a..b "$budget"
        expect_range_verdict 0 b..c "$budget"
        expect_range_verdict 0 b..end "$budget"
    done
    expect_range_verdict 0 start..b Assets:Map=42M
    expect_range_verdict 0 start..b summary:Engine=43M
}

test_a_spike_after_the_peak_is_not_over_in_a_range_that_ends_there() {
    go_through tags_hold @a huge_spike @b tags_spike
    for range in start..peak a..peak; do
        expect_range_verdict 2 "$range" Audio=10M
        expect_range_verdict 0 "$range" Audio=22M
        expect_range_verdict 1 "$range" Heap=100M
    done
}

test_a_hitch_from_before_a_range_does_not_count() {
    go_through long_hitch @a short_hitch @b short_hitch @c
    for row in Frame Run; do
        expect_range_verdict 1 start..b "stat:unit/$row.max=15s"
        expect_range_verdict 0 a..b "stat:unit/$row.max=15s"
        expect_range_verdict 0 a..end "stat:unit/$row.max=15s"
        expect_range_verdict 1 a..b "stat:unit/$row.max=1s"
    done
    go_through long_hitch pause_briefly @a short_hitch @b
    expect_range_verdict 1 a..b stat:unit/Run.hitches=1
    expect_range_verdict 0 a..b stat:unit/Run.hitches=2
}

test_a_killed_process_has_its_leak_warning_by_function() {
    dead_stages wrapped_hold leak
    expect_match "$(llmtop exec "$dead" 'stat llm')" '^! leak has grown (5[5-9]|6[0-5])[.0-9]* MiB a minute'
}

test_a_process_that_is_killed_young_has_a_warning_for_what_was_rising() {
    dead_stages huge_spike hold brief_leak
    expect_match "$(llmtop exec "$dead" 'stat llm')" '^! brief_leak has grown [.0-9]+ MiB a minute'
    expect_status 1 llmtop check "$dead" --no-growth
    expect_status 0 run --no-growth -- stages hold brief_leak
    dead_stages brief_leak pause_briefly
    expect_status 0 llmtop check "$dead" --no-growth
}

test_no_growth_names_the_row_and_its_rate() {
    local words='Functions:leak has grown (5[5-9]|6[0-5])[.0-9]* MiB a minute'
    dead_stages hold leak
    expect_status 1 llmtop check "$dead" --no-growth --junit junit.xml
    expect_match "$(cat out)" "^OVER  $words"
    expect_match "$(cat junit.xml)" "<failure type=\"over\" message=\"$words"
    expect_status 1 llmtop check "$dead" --no-growth --json --budget Heap=1G
    expect_equal "$(jq -r '[.status, (.checks[] | .kind, .name, .status)] | join(" ")' out)" \
        'over growth leak over budget Heap within'
    expect_between "$(jq '.checks[0].bytes_per_second' out)" $((MIB * 9 / 10)) $((MIB * 11 / 10))
    expect_status 124 run --no-growth -- stages hold leak
    expect_said "OVER  $words"
}

test_no_growth_passes_what_has_stopped_rising() {
    dead_stages leak @loaded steady
    expect_status 0 llmtop check "$dead" --no-growth
    expect_status 1 llmtop check "$dead@start..loaded" --no-growth
    expect_status 0 run --no-growth -- stages leak steady
    expect_status 0 run --no-growth -- sh -c 'ls | wc'
    expect_said 'no row kept rising .* growth takes over half a minute to show'
}

test_no_growth_passes_nothing_that_it_could_not_see() {
    dead_stages brief_leak @loaded
    expect_status 2 llmtop check "$dead@start..loaded" --no-growth
    expect_said 'not judged, because the heap was still rising'
    expect_status 2 run --no-growth -- own_malloc
    expect_said 'not judged, because another malloc'
    expect_status 2 llmtop check $$ --no-growth
    expect_said 'not judged, because the heap is not known'
}

run_tests
