#!/bin/bash
# Files that go bad under real llmtop processes. Nothing may crash or hang.
# shellcheck source=tests/segment/lib.sh
. "$SOURCE_DIR/tests/segment/lib.sh"

enter() {
    terminal send-keys -l ":$1"
    terminal send-keys Enter
}

expect_console_to_quit() {
    enter quit
    see '^status 0'
}

# The host would fault on a file that is cut, so it is stopped, and killed at the end.
start_stopped_host() {
    start_probe "$FATES" killed -LLM
    on_exit "kill -KILL $probe"
    segment=$(echo "$LLM_DIR"/*.llmseg)
    kill -STOP "$probe"
}

make_recording() {
    tar -xzf "$SOURCE_DIR/tests/segment/dead-v1.tar.gz"
    llmtop record dead-v1.llmseg -o game.llm
}

# Both formats keep their version after eight bytes of magic.
raise_version() {
    printf '\143' | dd of="$1" bs=1 seek=8 conv=notrunc status=none
}

# expect_all_to_refuse TARGET REGEX
expect_all_to_refuse() {
    local command
    for command in "dump --json $1" "exec $1 help" "csv $1 -o -" "record $1 -o out.llm"; do
        # shellcheck disable=SC2086 # several words
        expect_status 2 timeout 30 llmtop $command
        expect_match "$(cat err)" "$2"
    done
}

test_a_segment_cut_under_the_console_leaves_the_last_figures() {
    local size
    start_stopped_host
    open_console "$probe" 'Steady +19\.07'
    for size in 4096 100 0; do
        truncate -s $size "$segment"
        see 'cut off'
        see 'Steady +19\.07'
    done
    expect_console_to_quit
}

test_a_segment_cut_under_a_capture_ends_it_with_an_error() {
    local status=0
    start_stopped_host
    timeout 30 llmtop csv "$probe" -o - --interval 0.01 >rows 2>err &
    wait_until grep -q Steady rows
    truncate -s 4096 "$segment"
    wait $! || status=$?
    expect_equal $status 2 status
    expect_match "$(cat err)" 'cut off'
}

test_a_segment_replaced_by_a_fifo_is_still_read_by_those_who_have_it_open() {
    start_stopped_host
    open_console "$probe" 'Steady +19\.07'
    rm "$segment"
    mkfifo "$segment"
    expect_all_to_refuse "$segment" 'not a plain file'
    expect_status 0 timeout 30 llmtop list
    expect_status 0 timeout 30 llmtop clean
    enter "attach $segment"
    see 'not a plain file'
    kill -KILL "$probe"
    see DEAD
    see 'Steady +19\.07'
    expect_console_to_quit
    expect_all_to_refuse "$probe" 'no process'
}

test_a_segment_of_a_newer_version_asks_for_a_newer_llmtop() {
    start_stopped_host
    raise_version "$segment"
    expect_all_to_refuse "$probe" 'version 99.*upgrade llmtop'
    open_console "$probe" '^status 2'
    see 'version 99'
}

test_a_recording_cut_under_the_console_leaves_what_was_read() {
    make_recording
    open_console game.llm 'Scene +3\.00'
    truncate -s 40 game.llm
    enter 'csv start files'
    see 'changed while it was open'
    see 'Scene +3\.00'
    expect_console_to_quit
    expect_all_to_refuse game.llm 'ends before its first whole moment'
}

test_a_recording_replaced_by_a_fifo_is_still_read_by_those_who_have_it_open() {
    make_recording
    open_console game.llm 'Scene +3\.00'
    rm game.llm
    mkfifo game.llm
    expect_all_to_refuse game.llm 'not a plain file'
    enter 'csv start files'
    see 'are complete'
    expect_console_to_quit
}

test_a_recording_of_a_newer_version_asks_for_a_newer_llmtop() {
    make_recording
    raise_version game.llm
    expect_all_to_refuse game.llm 'version 99.*use a newer llmtop'
    open_console game.llm '^status 2'
    see 'version 99'
}

run_tests
