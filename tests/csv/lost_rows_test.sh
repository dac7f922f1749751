#!/bin/bash
# Each frame or interval gets its row in its place, or is counted as lost.
# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"

# The program's own input stays open while llmtop is stopped. Leaves llmtop's PID in $probe_job.
start_run() {
    start_probe llmtop run --headless --interval 0 "$@" 2>err
}

# stall PID LINE: has the program take those steps while that llmtop is stopped.
stall() {
    kill -STOP "$1"
    on_exit "kill -CONT $1"
    wait_until grep -q '^State:.T' "/proc/$1/status"
    tell_probe "$2"
    kill -CONT "$1"
}

# expect_frames_in_place FOLDER COUNT: after the first row, row N is frame N or empty. Sets $empty.
expect_frames_in_place() {
    column_of External/Clock "$1"/LLMPlatform_*.csv >clock
    expect_equal "$(wc -l <clock)" $(($2 + 2)) "the rows, with the first and the last"
    expect_equal "$(sed '1d; $d' clock | awk '$0 != "" && $0 != NR' | head -n 3)" "" "misplaced frames"
    expect_rectangular "$1"/LLM_*.csv "$1"/LLMPlatform_*.csv
    empty=$(grep -c '^,*$' "$1"/LLM_*.csv || true)
}

lost_frames() {
    sed -n 's/^llmtop: \([0-9]*\) frames went by while llmtop was stopped or behind.*/\1/p' err
}

# 600 such frames would not fit the ring if each held all 500 tags.
test_run_has_the_frames_from_before_it_found_the_process() {
    llmtop run --headless --interval 0 --csv rows --save run.llm -- loader 'frames 600' </dev/null >/dev/null 2>err
    expect_equal "$(cat err)" ""
    expect_frames_in_place rows 600
    expect_equal "$empty" 0 "empty rows"
    llmtop csv run.llm -o again
    expect_frames_in_place again 600
}

test_frames_that_run_missed_are_counted_and_keep_their_rows() {
    start_run --csv rows -- loader 'frames 10'
    wait_until has_lines 12 'rows/LLM_*.csv'
    stall "$probe_job" 'busy 1000'
    stop_probe
    expect_frames_in_place rows 1010
    expect_between "$empty" 500 1000 "empty rows"
    expect_equal "$(lost_frames)" "$empty"

    llmtop csv rows/LLM_*.csv --interval 1 -o - >long 2>/dev/null
    local times
    times=$(awk -F, '$3 == "External/Clock" && ($4 == 10 * 2 ^ 20 || $4 == 1010 * 2 ^ 20) && !seen[$4]++ { print $1 }' long)
    [ "$(wc -l <<<"$times")" = 1 ] ||
        expect_equal "$(date -f - +%s <<<"$times" | awk 'NR == 1 { first = $1 } END { print $1 - first }')" 1000
}

test_a_recording_says_how_many_frames_it_lacks() {
    start_run --save run.llm -- loader 'frames 10'
    wait_until holds run.llm '.frames == 10'
    stall "$probe_job" 'busy 1000'
    stop_probe
    llmtop csv run.llm -o rows 2>/dev/null
    column_of External/Clock rows/LLMPlatform_*.csv | sed '1d; $d' >clock
    expect_equal "$(awk '$0 != "" && $0 != NR' clock | head -n 3)" "" "misplaced frames"
    expect_between "$(lost_frames)" 500 1000
    expect_equal "$(grep -c '[0-9]' clock)" $((1010 - $(lost_frames))) "the frames that were kept"
    expect_match "$(figure run.llm '.warnings[]')" "^$(lost_frames) frames went by"
}

test_frames_whose_stats_were_overwritten_are_counted() {
    start_probe llmtop run --headless --save run.llm -- loader 'frames 10' 2>err
    wait_until holds run.llm '.frames == 10'
    stall "$probe_job" 'idle 100000'
    stop_probe
    expect_between "$(figure run.llm '.warnings[] | capture("stats of (?<n>[0-9]+) frames were overwritten").n')" \
        50000 99000
}

test_csv_of_a_live_process_counts_them_too() {
    start_probe env LLM_OPTIONS=-LLM loader
    start_job llmtop csv "$probe" --interval 0 -o rows
    wait_until has_lines 2 'rows/LLM_*.csv'
    stall "$job" 'frames 1 busy 999'
    stop_probe
    finish_job 0
    cp job.err err
    expect_equal "$(lost_frames)" "$(grep -c '^,*$' rows/LLM_*.csv)"
    expect_equal "$(wc -l <rows/LLM_*.csv)" 1003
}

test_the_programs_own_csv_has_a_row_for_each_frame() {
    LLM_OPTIONS='-LLMCSV=rows LLM.LLMWriteInterval=0' loader 'busy 1500' </dev/null >/dev/null
    column_of External/Clock rows/LLMPlatform_*.csv | sed '$d' >clock
    expect_equal "$(wc -l <clock)" 1500
    expect_equal "$(awk '$0 != "" && $0 != NR' clock | head -n 3)" "" "misplaced frames"
}

# The length of a stop is what is tested, so this waits for time itself.
test_intervals_that_the_programs_own_csv_slept_through_get_empty_rows() {
    start_probe env LLM_OPTIONS='-LLMCSV=rows LLM.LLMWriteInterval=0.05' loader
    wait_until has_lines 2 'rows/LLM_*.csv'
    kill -STOP "$probe"
    sleep 0.6
    kill -CONT "$probe"
    wait_until holds "$probe" '.losses.CsvRows > 0'
    stop_probe
    expect_between "$(grep -c '^,*$' rows/LLM_*.csv)" 5 10000 "empty rows"
}

run_tests
