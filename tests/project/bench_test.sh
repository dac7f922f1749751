#!/bin/bash
# The benchmark's instruments: the driver, and the arithmetic behind the verdict.
# shellcheck source=../support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"

race=$BUILD_DIR/contrib/bench/race
summary=(awk -v 'mean_of=a b' -f "$SOURCE_DIR/contrib/bench/summary.awk" targets -)

test_the_runners_run_together_on_one_core() {
    mkfifo meeting
    "$race" a timeout 30 sh -c 'grep Cpus_allowed_list /proc/self/status; : >meeting' \
        ::: b timeout 30 sh -c 'grep Cpus_allowed_list /proc/self/status; : <meeting' >/dev/null
    expect_match "$(cat a)" ':\s[0-9]+$'
    cmp a b
}

test_peak_rss_covers_a_runners_children() {
    local small large
    "$race" a true ::: b sh -c 'dd if=/dev/zero of=/dev/null bs=64M count=1 status=none; true' >figures
    { read -r _ small && read -r _ large; } <figures
    expect_between "$small" 1 $((16 * 1024)) "KiB for true"
    expect_between "$large" $((64 * 1024)) $((80 * 1024)) "KiB for dd"
}

test_a_runner_that_fails_fails_the_race() {
    expect_status 1 "$race" a true ::: b sh -c 'exit 125'
    expect_match "$(cat err)" 'sh failed with status 125'
    expect_status 2 "$race" a true ::: b
}

test_the_summary_gives_medians_ranges_and_geometric_means() {
    : >targets
    expect_status 0 "${summary[@]}" <<END
p|a title
a|CPU|x|3
a|CPU|x|1.21
a|CPU|x|0.9
a|RSS|%|0
b|CPU|x|0.9
b|CPU|x|1.1
b|RSS|%|44
other|CPU|x|9
END
    expect_equal "$(tail -n 6 out)" "| | CPU | RSS |
|---|---|---|
| a | 1.210x (0.900x to 3.000x) | +0.0% |
| b | 1.000x (0.900x to 1.100x) | +44.0% |
| other | 9.000x |  |
| geometric mean | 1.100x | +20.0% |" "the table"
}

test_a_target_is_met_missed_or_not_measured() {
    printf '%s\n' 'p|geometric mean|CPU|1.05|the mean' 'p|each job|CPU|1.12|the worst' 'q|a|CPU|1|another part' >targets
    expect_status 0 "${summary[@]}" <<<$'p|title\na|CPU|x|0.98\nb|CPU|x|1.12'
    expect_status 1 "${summary[@]}" <<<$'p|title\na|CPU|x|0.98\nb|CPU|x|1.121'
    expect_match "$(cat out)" '^\| the mean \| 1.048x \| 1.050x \| met \|$'
    expect_match "$(cat out)" '^\| the worst \| 1.121x \| 1.120x \| \*\*missed'
    expect_status 1 "${summary[@]}" <<<$'p|title\na|CPU|x|1.051\nb|CPU|x|1.051'
    expect_status 2 "${summary[@]}" <<<$'p|title\na|CPU|x|1'
    expect_match "$(cat out)" 'the mean .*not measured'
    expect_status 2 "${summary[@]}" </dev/null
}

test_a_target_for_each_row_is_held_against_the_worst() {
    echo 'p|each row|CPU|2|the worst' >targets
    expect_status 1 "${summary[@]}" <<<$'p|title\nsmall|ns|ns|9\nc|CPU|x|1\nd|CPU|x|2.5\ne|CPU|x|2'
    expect_match "$(cat out)" '^\| the worst \| 2.500x \|'
    expect_status 0 "${summary[@]}" <<<$'p|title\nsmall|ns|ns|9\nc|CPU|x|2'
    expect_status 2 "${summary[@]}" <<<$'p|title\nsmall|ns|ns|9'
}

# Each side ends with 1,024 blocks.
test_the_plain_side_of_a_batch_goes_past_the_tracker() {
    need jq
    llmtop run --headless --save churn.llm -- "$BUILD_DIR/contrib/bench/churn" 1 0 >/dev/null
    expect_equal "$(llmtop dump --json churn.llm | jq .default.Churn.blocks)" 1024 "the blocks that were tracked"
}

test_a_pattern_runs_alone_and_is_proved_to_be_tracked() {
    need jq
    "$SOURCE_DIR/contrib/bench/run" --no-build --rounds 1 --job threads patterns >out
    expect_match "$(cat out)" '^\| threads \| [0-9.]+x \|'
}

# Whether the targets are met is the benchmark's business.
test_parts_run_alone_and_reach_a_verdict() {
    need jq
    "$SOURCE_DIR/contrib/bench/run" --no-build --rounds 1 tiny startup >out || [ $? = 1 ]
    expect_match "$(cat out)" '^\| RSS added to a tiny program \| [0-9]+ KiB .*(met|missed)'
    expect_match "$(cat out)" '^\| start-up added .* ms .*(met|missed)'
    expect_status 2 "$SOURCE_DIR/contrib/bench/run" --no-build nonsense
}

test_work_that_was_not_tracked_gives_no_result() {
    need jq
    mkdir -p fake/.libs
    ln -s "$BUILD_DIR/llmtop" fake
    BUILD_DIR=$PWD/fake expect_status 2 "$SOURCE_DIR/contrib/bench/run" --no-build --rounds 1 tiny
    expect_equal "$(cat out)" "" "the tables"
}

test_each_limit_on_captures_fails_their_benchmark() {
    local judge=(awk -f "$SOURCE_DIR/contrib/bench/captures.awk")
    expect_status 0 "${judge[@]}" <<<"csv dump 1999999 1024 6000000 23999988 12288 1"
    expect_match "$(cat out)" '^csv +dump +2.00 s +1.0 MiB +6.00 MB +12.0x +12.0x$'
    expect_status 0 "${judge[@]}" <<<"csv report 3000000 1024 4999999 3000000 1024 1"
    expect_status 1 "${judge[@]}" <<<"csv dump 2000000 1024 1 2000000 1024 1"
    expect_status 1 "${judge[@]}" <<<"csv report 1000 1024 5000000 1000 1024 1"
    expect_status 1 "${judge[@]}" <<<"llm console 1000 1024 1 12001 1024 1"
    expect_status 1 "${judge[@]}" <<<"llm console 1000 1024 1 1000 12289 1"
    expect_status 2 "${judge[@]}" </dev/null
}

test_scopes_are_measured_only_with_the_tracker_on_and_the_groups_as_declared() {
    local scopes=$BUILD_DIR/contrib/bench/scopes
    expect_status 2 "$scopes"
    expect_status 2 "$scopes" -LLM -LLMSTATS=-Bench
    expect_status 2 "$scopes" -LLM -LLMSTATS=BenchOff
    expect_match "$(cat err)" 'with -LLM alone'
}

run_tests
