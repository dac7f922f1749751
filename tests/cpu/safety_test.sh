#!/bin/bash
# Sampling changes nothing for the program, and gives away none of its data.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/cpu/lib.sh"

test_no_system_call_is_interrupted() {
    play
    plant input
    finish
    expect_match "$(dump_of input)" "was blocked $TIME in wait_for_input"
}

test_the_program_keeps_its_limits_and_descriptors() {
    ulimit -Sn 200
    local look='ulimit -a; ls /proc/self/fd'
    expect_equal "$(llmtop run --headless --cpu -- bash -c "$look" 2>/dev/null)" "$(bash -c "$look" 2>/dev/null)"
}

# ring_sizes PID: in KiB, without each ring's first page.
ring_sizes() {
    local range
    grep -F '[perf_event]' "/proc/$1/maps" | while read -r range _; do
        echo $(((16#${range#*-} - 16#${range%-*} - $(getconf PAGESIZE)) / 1024))
    done | sort -u
}

test_the_rings_leave_the_program_half_of_the_locked_memory() {
    ulimit -l $((2 * 128 * $(getconf _NPROCESSORS_CONF))) 2>/dev/null || skip "the limit on locked memory is too low"
    play
    need_perf_events
    expect_equal "$(ring_sizes "$probe_job")" 128 "a ring's KiB"
    finish
}

test_it_works_within_a_limit_of_no_locked_memory() {
    ulimit -l 0
    play
    plant sleep
    finish
    expect_match "$(dump_of sleep)" "was blocked $TIME in wait_for_server"
}

# The secret lies in main's frame, which every whole stack has passed through.
test_no_output_holds_the_bytes_of_a_stack() {
    play
    plant compute sleep
    finish
    mkdir outputs
    cp game.llm outputs
    show 'stat cpu' 'stat cpu tree' 'stat dumphitches' >outputs/console
    llmtop dump game.llm --json >outputs/json
    llmtop stacks game.llm --cpu --blocked >outputs/stacks
    llmtop pprof game.llm --cpu | gunzip >outputs/pprof
    llmtop trace game.llm -o outputs/trace.json
    llmtop report game.llm -o outputs/report.html
    expect_match "$(cat outputs/stacks)" ";main;load_level;wait_for_server"
    expect_equal "$(grep -rl 'a secret' outputs "$LLM_DIR")" "" "the files with the secret"
}

run_tests
