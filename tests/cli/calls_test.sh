#!/bin/bash
# Calls and resident bytes, in what the subcommands write.

# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"
readonly MIB=1048576

start_owner() {
    start_probe env LLM_OPTIONS=-LLM LD_PRELOAD="$BUILD_DIR/.libs/libllm.so" owner "$@" await 0
}

test_json_and_metrics_have_calls_and_resident_bytes() {
    start_owner churn 5000 keep 8 untouched 64
    llmtop dump --json "$probe" >now.json
    expect_equal "$(jq -c '[.sets.Functions[("churn", "keep")].allocations]' now.json)" '[5000,1]'
    expect_between "$(jq .sets.Functions.keep.resident now.json)" $((8 * MIB - 65536)) $((8 * MIB))
    expect_between "$(jq .sets.Functions.leave_untouched.resident now.json)" 0 $((3 * MIB))
    llmtop prometheus "$probe" >metrics
    expect_between "$(awk '/^llm_heap_allocations_total/ { sum += $2 } END { print sum }' metrics)" 5002 5020
    expect_between "$(awk '/^llm_heap_resident_bytes/ { sum += $2 } END { print sum }' metrics)" $((7 * MIB)) $((11 * MIB))
}

test_stacks_are_weighed_by_calls_though_every_block_is_freed() {
    llmtop run --headless --save a.llm -- owner churn 5000 keep 8
    expect_equal "$(llmtop stacks --calls a.llm | awk '/;churn / { sum += $NF } END { print sum }')" 5000
    expect_no_match "$(llmtop stacks a.llm)" churn
    expect_status 2 llmtop stacks --calls --blocks a.llm
    expect_status 2 llmtop stacks --calls "$SOURCE_DIR/tests/cli/marks-v1.llm"
    expect_said 'no counts of calls'
}

test_the_calls_between_two_marks_are_compared() {
    start_actor "hold Audio $MIB" 'mark before' 'spike Net 10' 'spike Net 10' 'spike Net 10' 'hold Audio 1' 'mark after'
    expect_status 0 llmtop diff "$probe@before" @after --calls
    expect_equal "$(awk '$NF ~ /^(Audio|Net)$/ { printf "%s %s %s %s; ", $1, $2, $3, $4 }' out)" '+3 0 3 Net; +1 1 2 Audio; '
    expect_status 2 llmtop diff "$SOURCE_DIR/tests/cli/marks-v1.llm@start" @end --calls
    expect_said 'no counts of calls'
}

run_tests
