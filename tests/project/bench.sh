#!/bin/bash
# The benchmark's instruments: the driver, and the arithmetic behind the verdict.
# shellcheck source=../support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"

race=$BUILD_DIR/contrib/bench/race
summary=(awk -v max_cpu=1.12 -v max_rss=1.10 -f "$SOURCE_DIR/contrib/bench/summary.awk")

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
    expect_status 0 "${summary[@]}" <<END
a 1000000 10240 3000000 10240
a 1000000 10240 1210000 10240
a 1000000 10240 900000 20480
b 2000000 1000 1800000 1100
b 2000000 1000 2200000 1232
END
    expect_match "$(cat out)" '^a +1.00 s +1.210x +0.900x to 3.000x +10.0 MiB +\+0.0% +\+0.0% to \+100.0%$'
    expect_match "$(cat out)" '^b +2.00 s +1.000x .* \+16.6% '
    expect_match "$(cat out)" '^geometric mean +1.100x +\+8.0%$'
}

test_either_limit_fails_the_benchmark() {
    expect_status 0 "${summary[@]}" <<<"a 1000 1000 1119 1099"
    expect_status 1 "${summary[@]}" <<<"a 1000 1000 1121 1000"
    expect_status 1 "${summary[@]}" <<<"a 1000 1000 1000 1101"
    expect_status 2 "${summary[@]}" </dev/null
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
