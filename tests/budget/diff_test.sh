#!/bin/bash
# llmtop diff.

# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"
readonly MIB=1048576

# changes: the change and the name of each tag of these tests, in the order of the output.
changes() {
    awk '$NF ~ /^(Audio|Net|World|Hero)/ { printf "%s %s; ", $1, $NF }' out
}

test_two_captures_are_compared_largest_first() {
    llmtop run --headless --save a@1.llm -- actor "hold Audio $((5 * MIB))" "hold Net $MIB" "hold World 7"
    llmtop run --headless --save b.llm -- actor "hold Net $((3 * MIB))" "hold Hero $MIB" "hold World 7" \
        "spike Hero $((8 * MIB))"
    expect_status 0 llmtop diff a@1.llm b.llm
    expect_equal "$(changes)" "-5.00 Audio; +2.00 Net; +1.00 Hero; "
    expect_status 0 llmtop diff a@1.llm@end b.llm --peaks
    expect_equal "$(changes)" "+9.00 Hero; -5.00 Audio; +2.00 Net; "
    expect_status 0 llmtop diff b.llm b.llm
    expect_match "$(cat out)" 'nothing changed'
}

# The marks come after the recording has begun, and between its moments.
test_marks_in_a_recording_are_exact() {
    start_job llmtop run --headless --interval 1000 --save a.llm -- actor 'await go' "hold Audio $MIB" 'mark menu' \
        "hold Net $((2 * MIB))" 'mark a@b' "hold Net $((4 * MIB))" 'mark a@b' "hold World $MIB"
    wait_until holds a.llm '.state == "live"'
    touch go
    finish_job 0
    expect_status 0 llmtop diff a.llm@menu @a@b#1
    expect_equal "$(changes)" "+2.00 Net; "
    expect_no_match "$(cat err)" 'stand in'
    expect_status 0 llmtop diff a.llm@menu a.llm@a@b
    expect_equal "$(changes)" "+6.00 Net; "
    expect_match "$(cat out)" "^B: a.llm at 'a@b' \(#2 of 2\)"
    expect_status 0 llmtop diff a.llm@a@b @end
    expect_equal "$(changes)" "+1.00 World; "
    expect_status 2 llmtop diff a.llm@mneu @end
    expect_said "no mark 'mneu'; choose from 'menu', 'a@b', start"
    expect_status 2 llmtop diff a.llm@menu#2 @end
    expect_status 2 llmtop diff a.llm@start @9000s
    expect_status 2 llmtop diff @menu a.llm
}

test_rows_of_a_csv_capture_are_found_by_their_time() {
    printf 'Total,TrackedTotal,Untracked,Audio,\n9.00,1.00,8.00,1.00,\n12.00,4.00,8.00,4.00,\n10.00,2.00,8.00,2.00,\n' >a.csv
    expect_status 0 llmtop diff a.csv@start @5s
    expect_equal "$(changes)" "+3.00 Audio; "
    expect_status 0 llmtop diff a.csv@2s @4s --interval 2
    expect_equal "$(changes)" "-2.00 Audio; "
}

# In a recording of so short a program, FMallocUnused would take any place, depending on when it was measured.
test_a_count_keeps_the_largest_changes_and_the_totals() {
    printf 'Total,TrackedTotal,Untracked,Net,Audio,Hero,\n9.00,7.00,2.00,1.00,5.00,1.00,\n15.00,13.00,2.00,3.00,0.00,10.00,\n' >a.csv
    expect_status 0 llmtop diff a.csv@start @end --count 2
    expect_equal "$(changes)" "+9.00 Hero; -5.00 Audio; "
    expect_match "$(cat out)" '^ +\+6\.00 MiB .* Total$'
    expect_match "$(cat out)" '^\(1 more changed'
}

test_a_time_is_written_as_for_seek() {
    printf 'Total,TrackedTotal,Untracked,Audio,\n9.00,1.00,8.00,1.00,\n12.00,4.00,8.00,4.00,\n10.00,2.00,8.00,2.00,\n' >a.csv
    local time
    for time in 5400 90m 1h30m 1:30:00 50% end-1.5h end-50%; do
        expect_status 0 llmtop diff a.csv@start "@$time" --interval 5400
        expect_equal "$(changes)" "+3.00 Audio; " "at $time"
    done
    expect_status 2 llmtop diff a.csv@end-1m @end
    expect_said "lasts only 10s"
    expect_status 2 llmtop diff a.csv@start @999999d999999d
    expect_said "ends after 10s"
}

test_a_live_process_is_compared_with_its_mark() {
    start_actor "hold Audio $MIB" 'mark ready' "hold Audio $((3 * MIB))"
    expect_status 0 llmtop diff "$probe@ready" "$probe"
    expect_equal "$(changes)" "+3.00 Audio; "
}

test_any_group_can_be_compared_if_both_have_it() {
    llmtop run --headless --tagsets Assets --save a.llm -- actor "asset Hero $MIB"
    llmtop run --headless --tagsets Assets --save b.llm -- actor "asset Hero $((3 * MIB))"
    llmtop run --headless --save c.llm -- actor "asset Hero $MIB"
    expect_status 0 llmtop diff a.llm b.llm --group assets
    expect_equal "$(changes)" "+2.00 Hero; "
    expect_status 2 llmtop diff a.llm c.llm --group Assets
    expect_said 'c.llm.* has no figures for the group Assets'
    expect_status 2 llmtop diff a.llm b.llm --group nonsense
}

test_a_set_that_is_always_on_is_not_to_be_switched_on() {
    printf 'Total,Audio,\n2.00,1.00,\n3.00,2.00,\n' >LLM_a.csv
    expect_status 2 llmtop diff LLM_a.csv@start @end --group Functions
    expect_said 'has no figures for the group Functions; try a later moment or a mark'
}

test_assumed_times_are_told_once() {
    printf 'Total,Audio,\n9.00,1.00,\n12.00,4.00,\n' | tee a.csv >b.csv
    printf 'Time,Total,Audio,\n0,9.00,1.00,\n2,12.00,4.00,\n' >timed.csv
    expect_status 0 llmtop diff a.csv@start b.csv
    expect_equal "$(grep -c '5 s apart.*--interval' err)" 1
    expect_status 0 llmtop diff a.csv timed.csv
    expect_said '5 s apart'
    expect_status 0 llmtop diff a.csv@start b.csv --interval 5
    expect_equal "$(cat err)" ""
    expect_status 0 llmtop diff timed.csv@start @end
    expect_equal "$(cat err)" ""
}

test_two_files_of_one_capture_are_not_compared() {
    printf 'Total,Audio,\n9.00,1.00,\n12.00,4.00,\n' >LLM_Pid7.csv
    printf 'Total,FMalloc,\n10.00,2.00,\n13.00,5.00,\n' >LLMPlatform_Pid7.csv
    expect_status 2 llmtop diff LLM_Pid7.csv LLMPlatform_Pid7.csv
    expect_said 'LLM_Pid7.csv and LLMPlatform_Pid7.csv are files of one capture'
    expect_equal "$(cat out)" ""
    expect_status 0 llmtop diff LLM_Pid7.csv@start LLMPlatform_Pid7.csv
    expect_equal "$(changes)" "+3.00 Audio; "
    expect_status 0 llmtop diff LLM_Pid7.csv ./LLM_Pid7.csv
}

run_tests
