#!/bin/bash
# Readers come, go, stop and die, and the program neither waits for them nor counts differently.
# shellcheck source=tests/hook/lib.sh
. "$SOURCE_DIR/tests/hook/lib.sh"

terminal() {
    tmux -u -S tmux.sock -f /dev/null "$@" 8>&- 9<&-
}

shows_figures() {
    [[ $(terminal capture-pane -p -t "$1") == *Passing* ]]
}

# The console is not the pane's first process, which tmux would wake when it stops.
start_console() {
    terminal new-session -d -s "$1" -x 80 -y 24 sh -c "sh -c 'echo \$\$ >$1; exec llmtop $probe'; exit"
    wait_until shows_figures "$1"
    readers+=("$(cat "$1")")
}

has_output() {
    [ -n "$(find "$1" -type f -size +0 2>/dev/null)" ]
}

# start_reader OUTPUT ARGUMENT...: in a subshell, so that this shell does not report its death.
start_reader() {
    readers+=("$(llmtop "${@:2}" "$probe" -o "$1" >/dev/null 2>>said 8>&- 9<&- & echo $!)")
    wait_until has_output "$1"
}

start_ten_readers() {
    local number
    readers=()
    for number in 1 2 3; do
        start_console "console$1$number"
    done
    start_reader "ue$1" csv --interval 0.01
    start_reader "frames$1" csv --interval 0
    start_reader "long$1" csv --interval 0.01 --format long
    start_reader "slow$1" csv
    start_reader "moments$1.llm" record --interval 0.01
    start_reader "frames$1.llm" record --interval 0
    start_reader "slow$1.llm" record
}

signal_readers() {
    kill "-$1" "${readers[@]}"
}

all_readers() {
    local reader
    for reader in "${readers[@]}"; do
        "$1" "$reader" || return
    done
}

is_stopped() {
    [ "$(status_of "$1" State)" = T ]
}

# Each shift writes more than the ring holds.
expect_a_whole_shift() {
    tell_probe rest
    look
    shifts=$((shifts + 1))
    expect_tag Kept $((shifts * 60000)) $((shifts * 600))
    expect_tag Churn 0 0
    expect_tag Passing 0 0
    expect_losses '{}'
    tell_probe work
    look
}

test_ten_readers_never_hold_up_the_program_or_change_its_totals() {
    need tmux
    local shifts=0
    start_probe busy -LLM -LLMTAGSETS=Assets
    terminal new-session -d cat # keeps the server while consoles come and go
    on_exit 'terminal kill-server; signal_readers KILL'

    start_ten_readers a
    expect_a_whole_shift
    signal_readers STOP
    wait_until all_readers is_stopped
    expect_a_whole_shift
    all_readers is_stopped
    signal_readers CONT
    expect_a_whole_shift
    signal_readers KILL
    wait_until all_readers has_ended
    expect_a_whole_shift

    start_ten_readers b
    signal_readers TERM
    expect_a_whole_shift
    wait_until all_readers has_ended

    start_ten_readers c
    signal_readers STOP
    tell_probe rest
    stop_probe
    expect_no_files
    # On a slow machine, a capture of every frame may miss some, or be behind when it is told to end.
    expect_equal "$(sed '/stopped early/d; /frames\? went by/d' said)" "" "the readers' messages"
}

run_tests
