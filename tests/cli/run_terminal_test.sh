#!/bin/bash
# llmtop run on a real terminal.
# shellcheck disable=SC2016 # scripts for inner shells are in single quotes

# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"

terminal() {
    tmux -S tmux.sock "$@"
}

# open_terminal SCRIPT: the script's status goes to the file "status", and the screen stays.
open_terminal() {
    need tmux
    export TMPDIR=$PWD
    printf 'trap : INT\n%s\necho $? >status\nexec sleep 120\n' "$1" >script
    terminal -f /dev/null new-session -d -x 160 -y 30 bash script
    on_exit 'terminal kill-server; touch go'
}

shows() {
    terminal capture-pane -p | grep -Eq -- "$1"
}

expect_end() {
    expect_equal "$(announced status)" "$1" "status"
}

quit_and_answer() {
    terminal send-keys q
    wait_until shows 'Stop it'
    terminal send-keys "$1"
}

test_ctrl_c_reaches_a_headless_program_once() {
    open_terminal 'llmtop run --headless actor "catch 2" "catch 28" "announce pid" "await go" >signals'
    pid=$(announced pid)
    runner=$(awk '/^PPid:/ { print $2 }' "/proc/$pid/status")

    # Two signals that arrive together count as one, so llmtop sees its own only after the program has had the first.
    kill -STOP "$runner"
    terminal send-keys C-c
    wait_until has_lines 1 signals
    kill -CONT "$runner"
    kill -WINCH "$runner"
    wait_until grep -q 28 signals
    touch go
    expect_end 0
    expect_equal "$(xargs <signals)" "02 28"
}

open_interactive_shell() {
    open_terminal 'HISTFILE= PS1="ready> " bash --norc -i'
    wait_until shows 'ready>'
}

test_a_program_that_stops_itself_gives_the_shell_its_terminal_back() {
    open_interactive_shell
    terminal send-keys "llmtop run --headless sh -c 'kill -TSTP \$\$; exit 7'" Enter
    wait_until shows Stopped
    terminal send-keys 'fg; echo $? >status' Enter
    expect_end 7
}

test_one_fg_undoes_ctrl_z() {
    open_interactive_shell
    terminal send-keys "llmtop run --headless actor 'announce pid' 'await go' 'exit 7'" Enter
    pid=$(announced pid)
    terminal send-keys C-z
    wait_until shows Stopped
    wait_until is_stopped "$pid"
    touch go
    terminal send-keys 'fg; echo $? >status' Enter
    expect_end 7
}

test_ctrl_c_ends_a_loop_once_the_capture_is_whole() {
    open_interactive_shell
    echo "for i in 1 2; do llmtop run --headless --save a.llm actor 'announce pid' 'await go'; touch next go; done" >loop
    terminal send-keys "bash -c 'trap : INT; bash loop; echo \$? >status'" Enter
    announced pid >/dev/null
    terminal send-keys C-c
    expect_end 130
    [ ! -e next ] || fail "the loop went on"
    expect_status 0 llmtop check a.llm --budget Heap=1G
}

test_stopping_gives_0_and_leaves_nothing() {
    open_terminal 'llmtop run actor "hold Audio 3145728" "announce pid" "await go"'
    wait_until shows 'Audio +3\.00'
    quit_and_answer s
    expect_end 0
    has_ended "$(announced pid)" || fail "the program still runs"
    expect_nothing_left
    expect_equal "$(find . -name '*.log')" "" "empty logs"
}

test_a_group_that_ignores_sigterm_is_killed() {
    open_terminal 'llmtop run --save out.llm sh -c "trap \"\" TERM; actor \"announce pid\" \"await go\"; exit 1"'
    pid=$(announced pid)
    wait_until shows 'LIVE.*save:on'
    quit_and_answer s
    expect_end 0
    has_ended "$pid" || fail "the child still runs"
    expect_equal "$(figure out.llm '[.state, .stopped] | join(" ")')" "dead true"
    expect_match "$(llmtop exec out.llm 'stat llm')" STOPPED
    expect_status 0 llmtop check out.llm --budget Heap=1G
    expect_no_match "$(cat err)" 'crashed'
    expect_nothing_left
}

test_a_program_left_running_outlives_the_terminal() {
    open_terminal 'llmtop run sh -c "echo early; actor \"announce pid\" \"await go\"; echo late"'
    wait_until shows LIVE
    quit_and_answer l
    expect_end 0
    wait_until shows "attach again with 'llmtop [0-9]+'"
    wait_until shows "output goes to $PWD/llmtop-.*\.log"
    terminal kill-server
    touch go
    wait_until has_lines 2 'llmtop-*.log'
    expect_equal "$(cat llmtop-*.log | xargs)" "early late"
    wait_until rmdir "$LLM_DIR" 2>/dev/null
}

test_a_program_that_has_ended_stays_on_show_and_gives_its_status() {
    open_terminal 'llmtop run sh -c "cat; echo farewell; exec actor \"hold Audio 3145728\" \"exit 3\""'
    wait_until shows '^farewell'
    terminal send-keys q
    wait_until shows 'Audio +3\.00'
    terminal send-keys q
    expect_end 3
    wait_until shows "output is in $PWD/llmtop-.*\.log"
    expect_equal "$(cat llmtop-*.log)" farewell
    expect_nothing_left
}

test_stopping_an_untracked_program_gives_125_and_the_cause() {
    open_terminal 'llmtop run env -i /bin/sh -c "echo started >started; exec sleep 120"'
    wait_until test -s started
    wait_until shows Quit
    quit_and_answer s
    expect_end 125
    wait_until shows "env went on by exec"
}

# The server's worker is the largest process of all.
test_the_console_moves_from_wrappers_to_the_server_that_they_start() {
    open_terminal 'llmtop run timeout 100 sh -c "actor \"hold Audio 3145728\" \"announce pid\" fork \"hold Net 8388608\" \"await go\"; exit"'
    wait_until shows "actor $(announced pid) +LIVE"
    wait_until shows 'Audio +3\.00'
    wait_until shows 'started actor .*shown here: p switches'
}

test_the_console_moves_on_to_a_daemon() {
    open_terminal 'llmtop run actor "await detach" detach "hold Audio 3145728" "announce pid" "await go"'
    wait_until shows LIVE
    touch detach
    wait_until shows "actor $(announced pid) +LIVE"
}

test_redirected_input_goes_to_the_program() {
    open_terminal 'echo piped | llmtop run --log log cat'
    wait_until shows EXITED
    terminal send-keys Q
    expect_end 0
    expect_equal "$(cat log)" piped
}

test_a_pid_opens_in_the_console() {
    dead_actor 'hold Audio 3145728'
    open_terminal "llmtop $dead"
    wait_until shows "actor $dead +DEAD"
    terminal send-keys q
    expect_end 0
}

test_a_failure_is_told_with_the_last_lines_of_this_run() {
    echo yesterday >log
    open_terminal 'llmtop run --log log sh -c "seq 7; printf \"\\033[2J\"; exit 3" 2>long; llmtop run --log log echo short 2>short'
    wait_until shows 'sh [0-9]+ +EXITED'
    terminal send-keys Q
    wait_until shows 'echo [0-9]+ +EXITED'
    terminal send-keys Q
    expect_end 0
    expect_match "$(cat long)" '^llmtop: (da|ba)?sh \([0-9]+\) exited with status 3$'
    expect_equal "$(sed -n 's/^    //p' long | paste -s -d ' ')" '4 5 6 7 \x1b[2J'
    expect_equal "$(sed -n 's/^    //p' short)" short
}

run_tests
