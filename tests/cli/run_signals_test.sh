#!/bin/bash
# However a signal is sent, a headless program gets it once.

# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"

start_group() {
    need setsid
    start_job setsid llmtop run --headless actor 'catch 15' 'catch 28' 'announce pid' 'await go'
    on_exit "touch go; kill -CONT $job"
    announced pid >/dev/null
}

# llmtop passes signals on in the order of their numbers, so SIGWINCH shows that it has dealt with SIGTERM.
expect_signals() {
    kill -WINCH "$job"
    wait_until has_lines $# job.out
    expect_equal "$(xargs <job.out)" "$*" signals
}

# Two signals that arrive together count as one, so llmtop sees its own only after the program has had the first.
signal_group() {
    local before
    before=$(wc -l <job.out)
    kill -STOP "$job"
    kill -TERM -- "-$job"
    wait_until has_lines $((before + 1)) job.out
    kill -CONT "$job"
}

test_a_signal_to_the_group_arrives_once_and_so_does_one_to_llmtop() {
    start_group
    signal_group
    expect_signals 15 28
    signal_group
    expect_signals 15 28 15 28
    kill -TERM "$job"
    wait_until has_lines 5 job.out
    expect_signals 15 28 15 28 15 28
    touch go
    finish_job 0
}

# llmtop replaces a witness that has had a signal, and has forgotten that by the time that it replaces the next.
test_a_signal_to_the_witness_alone_swallows_none() {
    need pgrep
    start_group
    for signal in TERM USR1; do
        witness=$(pgrep -P "$job" | grep -vx "$(cat pid)")
        kill -$signal "$witness"
        wait_until test ! -e "/proc/$witness"
    done
    kill -TERM "$job"
    wait_until has_lines 1 job.out
    touch go
    finish_job 0
}

test_nothing_else_of_llmtop_answers_to_its_name_or_outlives_it() {
    need pgrep
    start_group
    witness=$(pgrep -P "$job" | grep -vx "$(cat pid)")
    expect_no_match "$(cat "/proc/$witness/comm") $(readlink "/proc/$witness/exe")" llmtop
    kill -KILL "$job"
    finish_job 137 2>/dev/null
    wait_until has_ended "$witness"
}

run_tests
