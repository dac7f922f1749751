#!/bin/bash
# What llmtop run writes with --csv and --save.
# shellcheck disable=SC2016 # scripts for inner shells are in single quotes

# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"

run() {
    llmtop run --headless "$@"
}

test_the_shortest_program_gets_its_files() {
    run --csv files --save out.llm true
    expect_rectangular files/LLM_*.csv files/LLMPlatform_*.csv
    expect_equal "$(figure out.llm '[.program, .state] | join(" ")')" "true exited"
    expect_nothing_left
}

test_both_formats_end_with_the_totals_at_exit() {
    run --csv ue --tagsets Assets actor 'asset Hero 3145728'
    expect_equal "$(column_of Content ue/LLM_*.csv | tail -n 1)" 3.00
    expect_equal "$(column_of Hero ue/LLMAssets_*.csv | tail -n 1)" 3.00
    run --csv long --format long actor 'hold Audio 1234'
    expect_match "$(grep -h ,default,Audio, long/*.csv | tail -n 1)" ',1234,1234,1$'
}

test_a_recording_serves_dump_exec_and_csv() {
    run --save out.llm actor 'hold Audio/Mixer 3145728' 'hold Net 77'
    expect_nothing_left
    expect_equal "$(figure out.llm '[.default.Audio.bytes, .default.Net.bytes] | join(" ")')" "3145728 77"
    expect_match "$(llmtop exec out.llm 'stat llmfull')" 'Mixer +3\.00'
    llmtop csv out.llm -o files
    expect_equal "$(column_of Audio/Mixer files/LLM_*.csv | tail -n 1)" 3.00
    expect_match "$(llmtop csv out.llm -o -)" ',default,Net,77,77,1$'
}

test_captures_follow_a_wrapper_through_exec() {
    start_job llmtop run --headless --save out.llm --csv files \
        sh -c 'until test -e go; do sleep 0.05; done; exec env actor "hold Audio 2097152"'
    wait_until holds out.llm '.program | test("sh$")'
    touch go
    finish_job 0
    expect_equal "$(figure out.llm '[.program, .state, .default.Audio.bytes] | join(" ")')" "actor exited 2097152"
    expect_equal "$(column_of Audio files/LLM_*.csv | tail -n 1)" 2.00
    expect_nothing_left
}

test_save_destroys_nothing_by_mistake() {
    echo precious >notes.txt
    expect_status 125 run --save notes.txt touch started
    expect_said "notes.txt exists and is not a recording"
    expect_equal "$(cat notes.txt)" precious
    [ ! -e started ] || fail "the program ran"

    run --save out.llm actor 'hold Audio 1'
    expect_status 127 run --save out.llm no-such-program
    expect_equal "$(figure out.llm .default.Audio.bytes)" 1
    run --save out.llm actor 'hold Audio 2'
    expect_equal "$(figure out.llm .default.Audio.bytes)" 2
}

test_a_glob_that_matches_nothing_gives_125() {
    expect_status 125 run --save out.llm --process server actor 'hold Audio 1048576'
    expect_said "no tracked process matched 'server'.*--process 'actor'"
    [ ! -e out.llm ] || fail "a recording was written"
}

test_a_descendant_that_lasts_an_interval_gets_files() {
    start_job llmtop run --headless --csv files --interval 0.1 \
        sh -c 'actor "announce pid" "await go" "hold Audio 1048576"; exit 0'
    pid=$(announced pid)
    wait_until has_lines 2 "files/LLM_Pid${pid}_*.csv"
    touch go
    finish_job 0
    expect_equal "$(find files -name 'LLM_*' | wc -l)" 2 "processes with files"
    expect_equal "$(column_of Audio "files/LLM_Pid${pid}_"*.csv | tail -n 1)" 1.00
    expect_nothing_left
}

test_interval_0_gives_a_row_for_each_frame() {
    start_job llmtop run --headless --csv files --interval 0 actor 'await go' 'frames Frames 50'
    wait_until has_lines 2 'files/LLM_*.csv'
    touch go
    finish_job 0
    expect_equal "$(column_of Frames files/LLM_*.csv | xargs)" "0.00 $(seq -f %.2f 50 | xargs) 50.00"
}

test_a_daemon_is_followed_to_its_end() {
    on_exit 'touch go'
    start_job llmtop run --headless --csv files --interval 0.05 \
        actor detach 'hold Audio 1048576' 'announce pid' 'await go' 'hold Audio 1048576'
    pid=$(announced pid)
    wait_until has_lines 3 "files/LLM_Pid${pid}_*.csv"
    expect_match "$(cat job.err)" "actor \($pid\) lives on; still capturing"
    touch go
    finish_job 0
    expect_equal "$(column_of Audio "files/LLM_Pid${pid}_"*.csv | tail -n 1)" 2.00
    expect_nothing_left
}

test_a_signal_ends_the_following_and_spares_the_daemon() {
    on_exit 'touch go'
    start_job llmtop run --headless --csv files --interval 0.05 actor detach 'announce pid' 'await go'
    pid=$(announced pid)
    wait_until has_lines 2 "files/LLM_Pid${pid}_*.csv"
    wait_until grep -q "lives on" job.err
    kill -TERM "$job"
    finish_job 0
    expect_rectangular files/*.csv
    expect_equal "$(figure "$pid" .state)" live
    touch go
    wait_until has_ended "$pid"
    expect_nothing_left
}

test_sigterm_leaves_whole_files_with_the_last_values() {
    start_job llmtop run --headless --csv files --save out.llm actor 'await go' 'tags Late 3000' 'announce pid' 'await never'
    wait_until has_lines 2 'files/LLM_*.csv'
    touch go
    announced pid >/dev/null
    kill -TERM "$job"
    finish_job 143
    expect_rectangular files/*.csv
    expect_equal "$(column_of Late2999 files/LLM_*.csv | uniq | xargs)" "0.00 0.01"
    expect_equal "$(figure out.llm '[.state, .default.Late2999.bytes] | join(" ")')" "dead 10486"
}

# The program waits for llmtop's complaint, so it must have outlived the failure.
test_a_full_disk_is_told_while_the_program_runs_on() {
    need_small_disk
    expect_status 125 on_small_disk 32k llmtop run --headless --csv disk --interval 0.001 \
        sh -c 'until grep -q "No space left" err; do :; done; echo finished'
    expect_equal "$(cat out)" finished
    expect_nothing_left
}

test_a_failed_capture_yields_to_the_programs_own_failure() {
    for status in 0 3; do
        start_job llmtop run --headless --csv files$status --interval 0.01 actor "await go$status" "exit $status"
        wait_until has_lines 2 "files$status/LLM_*.csv"
        prlimit --pid "$job" --fsize=2000
        wait_until grep -q "too large" job.err
        touch go$status
        finish_job $((status ? status : 125))
        expect_rectangular files$status/*.csv
    done
    expect_nothing_left
}

redis() {
    redis-cli -s redis.sock "$@"
}

test_redis_under_load_shows_live_values_in_all_four_groups() {
    need redis-server redis-cli redis-benchmark
    start_job llmtop run --headless --save out.llm redis-server --port 0 --unixsocket redis.sock --save '' --pidfile pid
    wait_until test -S redis.sock
    pid=$(announced pid)
    before=$(figure "$pid" .default.Heap.bytes)
    redis-benchmark -s redis.sock -t lpush -n 30000 -d 500 -P 16 -q >/dev/null

    # 30,000 values of 500 bytes. Redis asks for a little less, as it also fills the slack of its blocks.
    expect_between $(($(figure "$pid" .default.Heap.bytes) - before)) 13500000 18000000 "growth of the heap"
    expect_match "$(llmtop exec "$pid" 'stat llm')" 'Untagged +1[0-9]\.[0-9]{2}'
    expect_match "$(llmtop exec "$pid" 'stat llmfull')" 'Untagged +1[0-9]\.[0-9]{2}'
    expect_match "$(llmtop exec "$pid" 'stat llmplatform')" 'FMalloc +[1-9][0-9]\.[0-9]{2}'
    expect_match "$(llmtop exec "$pid" 'stat llmoverhead')" 'Segment +[0-9]+\.[0-9]{2}'
    redis shutdown nosave
    finish_job 0
    holds out.llm '.state == "exited" and .default.Untagged.peak > 10000000' || fail "the recording lacks the load"
    expect_nothing_left
}

test_earlier_recordings_are_kept_under_numbers() {
    expect_status 0 run --save out.llm actor 'hold Audio 1'
    expect_equal "$(cat err)" ""
    expect_status 0 run --save out.llm actor 'hold Audio 2'
    expect_said "kept as 'out.llm.1'"
    dead_actor 'hold Audio 3'
    expect_status 0 llmtop record "$dead" -o out.llm
    expect_said "kept as 'out.llm.2'"
    ln -s out.llm link
    llmtop record out.llm.1 -o link 2>err
    expect_said "kept as '.*/out.llm.3'"
    expect_equal "$(for file in out.llm.? link; do figure "$file" .default.Audio.bytes; done | xargs)" "1 2 3 1"
    [ -L link ] || fail "the link is gone"
}

run_tests
