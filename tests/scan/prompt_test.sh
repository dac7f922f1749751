#!/bin/bash
# `scan` and `attach` in the real console.
# shellcheck disable=SC2154 # start_probe sets $probe
# shellcheck source=tests/console/tmux.sh
source "$SOURCE_DIR/tests/console/tmux.sh"
# shellcheck source=tests/scan/common.sh
source "$SOURCE_DIR/tests/scan/common.sh"

test_keys_are_answered_during_a_scan_and_it_can_be_cancelled() {
    start_tracked
    build_preload held_jobs
    open_shell
    on_exit 'rm -f hold'
    enter "LD_PRELOAD=./held_jobs.so llmtop $probe"
    see ' remember '
    touch hold
    enter :scan
    see "^Scanning \('scan cancel' stops it\): 0%"
    press '?'
    see '^HELP'
    press q
    wait_until lacks '^HELP'
    enter ':scan cancel'
    see '^The scan is being cancelled'
    rm hold
    see '^The scan was cancelled'

    enter :scan
    see '^1\.95 KiB in 2 blocks is unreachable'
    see "on_error .*$LEAK_LINE"
    [ ! -e slow_keys ] || fail "symbols were loaded on the thread that answers keys"
    tell_probe keep
    enter :scan
    see '^history has grown most, by 1000 B'
}

test_from_an_untracked_process_to_the_line_and_the_owner() {
    start_untracked
    open_shell
    enter "llmtop $probe"
    see '^Mappings'
    see '^. libc\.so\.6 '
    see '^  FMalloc '
    see "'scan'"
    enter :scan
    see ' history +2\.9[0-9] KiB +3 +global'
    enter :attach
    see 'The tracker is attached'
    enter ':stacks *'
    see 'stacks:\*'
    tell_each lose keep
    enter :scan
    see "on_error +1000 B +1 .*$LEAK_LINE"
    see '\(earlier\) +1\.9[0-9] KiB +2'
    see ' history +3\.91 KiB +4 +1000 B'
    enter :detach
    see 'The tracking has ended'
}

test_a_kept_scan_opens_on_its_result_and_each_part_leads_back() {
    start_tracked
    llmtop scan "$probe" -o scan.llm >/dev/null
    open_shell
    terminal resize-window -y 16 # too low for all of it
    enter 'llmtop scan.llm'
    see '^1\.95 KiB in 2 blocks is unreachable'
    see 'Enter: stat llmleaks'
    press Enter
    see '^Leaks '
    press q
    see '^Scan '
    press Down Down Enter
    see '^Holders '
    press Escape
    see '^Scan '
}

test_a_run_that_scans_at_exit_shows_the_result() {
    open_shell
    echo lose >input
    enter "llmtop run --scan -- sh -c 'exec lost_and_kept <input >/dev/null'"
    see ' EXITED '
    see "on_error +1000 B +1 .*$LEAK_LINE"
}

test_a_run_that_saves_keeps_a_scan_from_the_prompt() {
    open_shell
    mkfifo input
    exec 7<>input
    echo lose >&7
    enter 'llmtop run --log log --stacks "*" --save run.llm -- lost_and_kept <input 7>&-; echo "status $?"'
    wait_until grep -qs '^done' log
    see ' on_error '
    enter :scan
    see '^1000 B in 1 block is unreachable'
    press Q s
    see '^status 0'
    expect_equal "$(llmtop scan run.llm --json | jq .unreachable.bytes)" 1000
}

run_tests
