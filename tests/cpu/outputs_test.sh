#!/bin/bash
# What --cpu samples reaches `stat cpu`, `stat unit`, JSON, flame graphs and pprof.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/cpu/lib.sh"
# shellcheck source=../console/tmux.sh
source "$SOURCE_DIR/tests/console/tmux.sh"

test_a_frame_limiters_sleep_is_not_work() {
    need jq
    play
    for _ in {1..30}; do plant nothing; done
    finish
    expect_match "$(show 'stat cpu')" "limit_frame_rate (~[0-9.]+ ms )*~[1-9][0-9]\.[0-9]+ ms in usleep"
    expect_between "$(cell unit_threads stutter waiting_mean)" 10000 100000 "the wait"
    expect_between $(($(cell cpu stutter running) + $(cell cpu stutter kernel))) 500 5000 "the work"
}

test_without_samples_untimed_time_is_not_called_work() {
    start_probe llmtop run --headless --save game.llm -- "$STUTTER"
    plant nothing nothing sleep
    finish
    expect_match "$(show 'stat unit')" "outside every scope for .* at work or asleep; 'cpu on' or --cpu tells which"
    expect_match "$(dump_of sleep)" "With --cpu, or after 'cpu on', samples name the function"
    expect_status 2 llmtop exec game.llm 'stat cpu'
    expect_match "$(cat err)" "holds no samples of stacks; record with 'llmtop run --cpu"
    expect_status 2 llmtop record game.llm --cpu -o copy.llm
    expect_match "$(cat err)" "a recording cannot be sampled"
}

test_a_server_has_its_functions_per_second() {
    mode=server play
    finish
    expect_match "$(show 'stat cpu')" "CPU.* per second.*limit_frame_rate (~[0-9.]+ ms )*~[0-9]{2,}\."
}

test_the_samples_reach_every_view() {
    play
    need_perf_events
    plant compute sleep
    finish
    expect_match "$(show 'stat cpu flat')" "per frame.*build_navmesh ~[0-9.]+( ms)? ~"
    expect_match "$(llmtop exec game.llm 'stat cpu tree')" "^ {6,}(▾ )?build_navmesh"
    local nanoseconds
    nanoseconds=$(llmtop stacks game.llm --cpu | awk '/^stutter;.*;main;load_level[^;]*;build_navmesh/ { sum += $NF }
                                                      END { printf "%d", sum }')
    expect_between "$nanoseconds" 200000000 600000000 "build_navmesh's time"
    expect_match "$(llmtop stacks game.llm --cpu --blocked)" ";main;load_level;wait_for_server;usleep"
    expect_match "$(llmtop pprof game.llm --cpu | gunzip | strings)" build_navmesh
    llmtop report game.llm -o report.html
    expect_match "$(grep -o 'Time on a processor.*' report.html | cut -c 1-20000)" build_navmesh
    llmtop record game.llm -o copy.llm
    expect_equal "$(llmtop stacks copy.llm --cpu)" "$(llmtop stacks game.llm --cpu)" "the copy's stacks"
}

test_a_stripped_programs_tree_begins_below_the_threads_start() {
    need strip
    strip --keep-symbol=main --keep-symbol=limit_frame_rate -o stutter "$STUTTER"
    game=./stutter play
    finish
    expect_match "$(show 'stat cpu tree')" "BLOCKED ▾ stutter( ~[0-9.]+ ms)+ (\([a-z ]+\)( ~[0-9.]+ ms)+ )*▾ main "
}

test_a_stored_recording_keeps_its_verdicts() {
    cp "$SOURCE_DIR/tests/cpu/stutter-v2.llm" game.llm
    expect_match "$(show 'stat hitches')" "blocked in look_in_cache.*blocked in spawn_enemies.*running in build_navmesh"
}

test_the_tree_takes_the_flat_lists_place_on_a_screen() {
    cp "$SOURCE_DIR/tests/cpu/stutter-v2.llm" game.llm
    open_shell
    enter 'llmtop game.llm'
    see RECORDING
    enter ':stat only cpu'
    see '^Functions  per frame'
    enter ':stat cpu tree'
    see '^Calls  per frame'
    enter ':stat cpu tree'
    wait_until lacks 'per frame'
}

is_sampling() {
    [ "$(grep Threads "/proc/$1/status" | cut -f 2)" -ge 3 ]
}

test_a_headless_run_without_a_recording_tells_what_it_saw() {
    start_probe llmtop run --headless --cpu -- "$STUTTER" 2>told
    wait_until is_sampling "$probe_job"
    plant nothing sleep sleep
    finish
    expect_match "$(cat told)" "^llmtop: stutter ran for $TIME"
    expect_match "$(cat told)" "^llmtop: the longest of [0-9]+ hitch(es)?, frame [0-9]+, took .*: stutter "
}

samples_the_limiter() {
    llmtop stacks "$probe" --cpu --blocked --seconds 0.3 | grep -q 'main;limit_frame_rate;usleep'
}

test_a_live_process_is_sampled_for_a_while_even_without_the_tracker() {
    start_probe "$STUTTER"
    wait_until samples_the_limiter
    expect_equal "$(grep TracerPid "/proc/$probe/status" | cut -f 2)" 0 "its tracer"
    stop_probe
}

test_the_prompt_switches_it_on_and_off() {
    LLM_OPTIONS=-LLM start_probe "$STUTTER"
    expect_status 2 llmtop exec "$probe" 'stat cpu'
    expect_match "$(cat err)" "no stacks are being sampled; 'cpu on' or --cpu begins that"
    expect_equal "$(llmtop exec "$probe" cpu 'cpu on' cpu 'cpu off' cpu 'cpu on' cpu | grep -o '^sampling is o[nf]*' | xargs)" \
        "sampling is off sampling is on sampling is off sampling is on"
    expect_status 2 llmtop exec "$probe" 'cpu maybe'
    expect_status 2 llmtop stacks "$probe" --blocked
    expect_status 2 llmtop stacks "$probe" --cpu --calls
    stop_probe
}

run_tests
