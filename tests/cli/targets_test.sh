#!/bin/bash
# dump, exec, list, clean and record, on live and dead processes and on recordings.

# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"

test_dump_gives_a_live_process_now() {
    start_actor 'hold Audio 1000000'
    expect_equal "$(figure "$probe" '[.pid, .program, .state, .default.Audio.bytes] | join(" ")')" "$probe actor live 1000000"
    tell_probe hold Audio 234
    expect_equal "$(llmtop dump "$probe" --json | jq .default.Audio.bytes)" 1000234
}

test_dump_takes_a_dead_pid_or_its_file() {
    dead_actor 'hold Audio 5000'
    expect_equal "$(figure "$dead" '[.state, .default.Audio.bytes] | join(" ")')" "dead 5000"
    cp "$LLM_DIR"/*.llmseg copy
    expect_equal "$(figure copy .default.Audio.bytes)" 5000
}

test_a_bad_target_is_refused_by_every_subcommand() {
    echo "just some words" >notes.txt
    for command in "dump --json" "csv -o files" "record -o out.llm" ""; do
        for target in 4194305 missing.llm notes.txt; do
            # shellcheck disable=SC2086 # several words, or none
            expect_status 2 llmtop $command $target
            expect_said "$target"
        done
    done
    expect_status 2 llmtop exec $$ 'tagset Assets on'
    expect_said "llmtop run"
    expect_equal "$(echo *)" "err notes.txt out" "files"
}

test_the_console_needs_a_terminal() {
    expect_status 2 llmtop
    expect_said terminal
}

test_lost_output_fails_and_spares_the_segment() {
    dead_actor 'hold Audio 5000'
    before=$(cksum "$LLM_DIR"/*)
    for command in "dump --json $dead" "exec $dead 'stat llm'" "csv $dead -o -" list; do
        expect_status 2 bash -c "llmtop $command >/dev/full"
        expect_said "No space left"
        expect_status 2 bash -c "llmtop $command >&-"
    done
    expect_equal "$(cksum "$LLM_DIR"/*)" "$before"
}

test_exec_prints_the_view_and_stops_at_a_bad_command() {
    start_actor 'hold Audio/Mixer 3145728'
    expect_match "$(llmtop exec "$probe" 'stat llmfull')" 'Mixer +3\.00'
    expect_status 2 llmtop exec "$probe" frobnicate
    expect_said frobnicate
}

test_list_shows_the_live_and_the_dead() {
    expect_status 0 llmtop list
    expect_said "'$LLM_DIR'.*llmtop run"
    dead_actor 'hold Audio 8388608'
    start_actor 'hold Audio 2097152'
    expect_status 0 llmtop list
    expect_match "$(cat out)" "^ *$dead +dead +[0-9T:-]+ +8\.[0-9]+ +8\.[0-9]+ +n/a +actor$"
    expect_match "$(cat out)" "^ *$probe +live +[0-9T:-]+ +2\.[0-9]+ +2\.[0-9]+ +[0-9.]+ +actor$"
}

test_clean_removes_the_dead_and_spares_the_live() {
    dead_actor
    start_actor
    expect_equal "$(llmtop clean)" "Removed 1 segment."
    expect_equal "$(figure "$probe" .state)" live
    expect_status 2 llmtop dump --json "$dead"
    stop_probe
    expect_equal "$(llmtop clean)" "Removed 0 segments."
    expect_nothing_left
}

test_record_follows_a_process_to_its_exit() {
    start_actor 'hold Audio 1000'
    start_job llmtop record "$probe" -o out.llm
    wait_until holds out.llm '.default.Audio.bytes == 1000'
    tell_probe hold Audio 234
    stop_probe
    finish_job 0
    expect_equal "$(figure out.llm '[.state, .default.Audio.bytes] | join(" ")')" "exited 1234"
    expect_nothing_left
}

test_record_ends_with_the_present_when_interrupted() {
    start_actor 'hold Audio 1000'
    start_job llmtop record --interval 1000 -o out.llm "$probe"
    wait_until holds out.llm '.default.Audio.bytes == 1000'
    tell_probe hold Audio 234
    kill -INT "$job"
    finish_job 0
    expect_equal "$(figure out.llm .default.Audio.bytes)" 1234
}

test_record_keeps_a_dead_process_past_clean() {
    dead_actor 'hold Audio 5000'
    llmtop record "$dead" -o out.llm
    llmtop clean >/dev/null
    expect_equal "$(figure out.llm '[.state, .default.Audio.bytes] | join(" ")')" "dead 5000"
}

run_tests
