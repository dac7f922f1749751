#!/bin/bash
# llmtop csv, on real processes.

# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"

test_the_default_is_the_engines_layout_and_folder() {
    start_actor 'hold Audio/Mixer 3145728'
    llmtop csv "$probe" --count 3 --interval 0.01
    cd Saved/Profiling/LLM || fail "no default folder"
    expect_rectangular "LLM_Pid${probe}_"*.csv "LLMPlatform_Pid${probe}_"*.csv
    expect_equal "$(column_of Audio/Mixer LLM_Pid*.csv | xargs)" "3.00 3.00 3.00"
}

test_standard_output_takes_the_long_format() {
    start_actor 'hold Audio 1234'
    llmtop csv -o - --count=2 --interval=0.01 "$probe" >out
    expect_equal "$(head -n 1 out)" time,group,name,bytes,peak,blocks
    expect_equal "$(grep -cE '^[0-9T:.-]+Z,default,Audio,1234,1234,1$' out)" 2 "moments"
}

test_a_folder_takes_the_long_format_too() {
    start_actor 'hold Audio 1234'
    llmtop csv "$probe" -ofiles --format long --count 1
    expect_rectangular files/*.csv
    expect_match "$(cat files/*.csv)" ',default,Audio,1234,1234,1$'
}

test_the_last_row_is_the_exit() {
    start_actor 'hold Audio 1048576'
    start_job llmtop csv "$probe" -o files --interval 1000
    wait_until has_lines 2 'files/LLM_*.csv'
    tell_probe hold Audio 1048576
    stop_probe
    finish_job 0
    expect_equal "$(column_of Audio files/LLM_*.csv | xargs)" "1.00 2.00"
    expect_nothing_left
}

test_3000_late_tags_give_a_whole_rectangular_file() {
    start_actor
    start_job llmtop csv "$probe" -o files --interval 0.05
    wait_until has_lines 3 'files/LLM_*.csv'
    tell_probe tags Late 3000
    stop_probe
    finish_job 0
    expect_rectangular files/*.csv
    expect_equal "$(head -n 1 files/LLM_*.csv | tr , '\n' | grep -c '^Late[0-9]*$')" 3000 "late columns"
    expect_equal "$(column_of Late2999 files/LLM_*.csv | uniq | xargs)" "0.00 0.01"
}

test_interval_0_gives_a_row_for_each_frame() {
    start_actor
    start_job llmtop csv "$probe" -o files --interval 0
    wait_until has_lines 2 'files/LLM_*.csv'
    tell_probe frames Frames 50
    stop_probe
    finish_job 0
    # The row at exit repeats the last frame.
    expect_equal "$(column_of Frames files/LLM_*.csv | grep -v '^0.00' | xargs)" "$(seq -f %.2f 50 | xargs) 50.00"
}

test_a_signal_ends_the_files_in_good_order() {
    start_actor
    for signal in TERM INT HUP; do
        start_job llmtop csv "$probe" -o $signal --interval 1000
        wait_until has_lines 2 "$signal/LLM_*.csv"
        tell_probe hold $signal 1048576
        kill -$signal "$job"
        finish_job 0
        expect_rectangular $signal/*.csv
        expect_equal "$(column_of $signal $signal/LLM_*.csv | xargs)" "0.00 1.00"
    done
}

test_a_closed_pipe_ends_the_stream_silently() {
    start_actor
    expect_status 0 bash -o pipefail -c "llmtop csv $probe -o - --interval 0.01 | head -n 3"
    expect_equal "$(cat err)" "" "messages"
    expect_rectangular out
}

test_an_ended_target_keeps_every_moment_unless_an_interval_is_given() {
    start_actor 'hold Audio 1234'
    llmtop record "$probe" -o out.llm --interval 0.01 --count 20
    expect_between "$(llmtop csv out.llm -o - | grep -c ,default,Heap,)" 20 30 "moments, with the ring's"
    expect_equal "$(llmtop csv out.llm -o - --interval 1000 | grep -c ,default,Heap,)" 2 "the first and the last"
}

test_a_full_disk_leaves_whole_rows() {
    need_small_disk
    start_actor 'tags Tag 200'
    expect_status 2 on_small_disk 32k llmtop csv "$probe" -o disk --interval 0.001
    expect_said "No space left"
    expect_rectangular kept/LLM_*.csv
}

test_a_size_limit_leaves_whole_rows_in_both_formats() {
    start_actor 'tags Tag 200'
    for format in ue long; do
        expect_status 2 prlimit --fsize=50000 llmtop csv "$probe" -o $format --format $format --interval 0.001
        expect_said "too large"
        expect_rectangular $format/*.csv
    done
}

test_a_folder_that_cannot_be_made_is_named() {
    start_actor
    touch plain
    expect_status 2 llmtop csv "$probe" -o plain/files
    expect_said plain/files
}

test_a_stale_measurement_leaves_its_cells_empty() {
    start_actor 'hold Audio 1048576'
    llmtop dump --json "$probe" >/dev/null
    tell_probe hold Leak 4194304
    kill -KILL "$probe"
    stop_probe 2>/dev/null || true
    llmtop record "$probe" -o out.llm
    for target in "$probe" out.llm; do
        llmtop csv "$target" -o "$target.files"
        expect_equal "$(column_of Leak "$target".files/LLM_*.csv | tail -n 1)" 4.00
        expect_match "$(tail -n 1 "$target".files/LLM_*.csv)" '^,,,,,,,,[0-9]'
        expect_match "$(tail -n 1 "$target".files/LLMPlatform_*.csv)" '^,+$'
        llmtop csv "$target" -o - >out
        expect_match "$(grep ,default,Total, out | tail -n 1)" ',Total,,[0-9]+,$'
        expect_match "$(grep ,default,Leak, out | tail -n 1)" ',4194304,4194304,1$'
    done
}

run_tests
