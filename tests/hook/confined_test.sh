#!/bin/bash
# A program that restricts itself runs as it does untracked, and is still counted.
# shellcheck source=tests/hook/lib.sh
. "$SOURCE_DIR/tests/hook/lib.sh"

expect_work_counted() {
    expect_tag Work $((20000000 + 4 * MIB)) 200001
    expect_losses '{}'
    stop_probe
}

test_a_filter_that_allows_only_mallocs_calls_kills_nothing() {
    observe confined by_prctl
    expect_between "$(figure .platform.Untracked.bytes)" 0 $((MIB / 4)) Untracked
    expect_work_counted
}

test_nor_does_one_for_all_threads() {
    observe confined by_system_call
    expect_work_counted
}

test_the_csv_thread_is_gone_before_a_filter_for_all_threads() {
    observe confined by_system_call -LLMCSV=csv LLM.LLMWriteInterval=0.001
    expect_tag Work $((20000000 + 4 * MIB)) 200001
    expect_losses '{"CsvRows":1}'
    stop_probe
}

test_a_filter_that_the_kernel_refuses_changes_nothing() {
    observe confined refused_filter
    expect_work_counted
    expect_no_files
}

test_csv_goes_on_after_a_filter_that_the_kernel_refuses() {
    observe confined refused_filter -LLMCSV=csv LLM.LLMWriteInterval=0
    wait_until grep -qr 'Work' csv
    expect_equal "$(status_of "$probe" Threads)" 2 threads
    expect_work_counted
}

test_one_threads_filter_does_not_hold_the_others_back() {
    observe confined another_thread_is_confined
    expect_work_counted
    expect_no_files
}

test_a_child_that_may_open_no_file_is_a_loss() {
    observe confined fork_without_files
    expect_figure .state live
    expect_losses '{"Children":1}'
    stop_probe
}

test_such_a_child_fails_only_a_budget_that_it_could_break() {
    expect_status 0 llmtop run --headless --budget Heap=1G --budget Total=1G -- confined fork_without_files </dev/null
    expect_status 2 llmtop run --headless --budget Heap=10M -- confined fork_without_files </dev/null
    expect_match "$(cat err)" 'Heap peaked at .* may have reached [2-9][0-9]\... MiB'
    expect_match "$(cat err)" 'not judged, because .*(sandbox|unseen)'
}

test_a_recording_keeps_the_bound_for_such_a_child() {
    llmtop run --headless --save a.llm -- confined fork_without_files </dev/null
    expect_status 0 llmtop check a.llm --budget Heap=1G --budget Total=1G
    expect_status 2 llmtop check a.llm --budget Heap=10M
    llmtop run --headless --save chosen.llm --process '*confined' -- confined fork_without_files </dev/null
    expect_status 0 llmtop check chosen.llm --budget Heap=10M
}

test_a_child_under_a_lenient_filter_is_tracked() {
    expect_status 124 llmtop run --headless --budget Work=20M -- confined fork_with_files </dev/null
}

test_a_program_that_inherits_a_filter_runs() {
    expect_status 0 confined exec_without_files -LLM </dev/null
    expect_match "$(cat out)" '^[0-9]+$'
}

test_so_does_a_shell_and_the_run_keeps_its_figures() {
    expect_status 124 llmtop run --headless --budget Work=20M -- confined shell_without_files </dev/null
}

test_strict_mode_kills_nothing_and_passes_no_budget() {
    confined strict_mode || skip "strict mode cannot be entered here"
    expect_status 0 confined strict_mode -LLM
    expect_status 2 llmtop run --headless --budget Heap=1G -- confined strict_mode
}

limit_locked_memory() {
    ulimit -l 8192 2>/dev/null || skip "8 MiB may not be locked here"
    unprivileged=()
    [ "$EUID" != 0 ] || unprivileged=(setpriv --bounding-set=-ipc_lock --inh-caps=-ipc_lock)
}

test_mlockall_succeeds_within_the_programs_own_limit() {
    limit_locked_memory
    [ "$LIBC" != bionic ] || skip "scudo alone reserves more than may be locked"
    observe "${unprivileged[@]}" confined lock_all
    expect_tag Late 100000 1000
    expect_losses '{}'
    expect_between "$(figure .platform.LLMOverhead.bytes)" 1 "$MIB" LLMOverhead
}

test_mlockall_fails_past_the_programs_own_limit() {
    limit_locked_memory
    expect_status 0 "${unprivileged[@]}" confined lock_too_much -LLM </dev/null
}

run_tests
