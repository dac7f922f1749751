#!/bin/bash
# The real console in tmux, started from an interactive shell.
# shellcheck disable=SC2016 # commands for that shell are in single quotes

# shellcheck source=tests/console/tmux.sh
source "$SOURCE_DIR/tests/console/tmux.sh"

start_actor() {
    start_probe env LLM_OPTIONS=-LLM actor
    tell_probe 3 Audio
}

# open_console [VARIABLE=VALUE...]: on a new actor. The console's PID is in $console.
open_console() {
    start_actor
    open_shell
    enter "stty -g >before; $* sh -c 'echo \$\$ >pid; exec llmtop $probe'; echo status \$?; stty -g >after"
    see 'Audio +3\.00'
    console=$(cat pid)
}

expect_terminal_restored() {
    see "status $1\$"
    wait_until test -s after
    expect_equal "$(cat after)" "$(cat before)" "the terminal's modes"
    wait_until pane_is '#{alternate_on}#{cursor_flag}#{mouse_any_flag}' 010
}

expect_csv_closed() {
    expect_match "$(head -n 1 csv/LLM_Pid*)" ',Late,'
    expect_equal "$(awk -F, '{ print NF }' csv/LLM_Pid* | sort -u | wc -l)" 1 "different widths of row"
}

# Only the row that closing writes can have the late tag.
start_csv_then_add_a_tag() {
    enter ':LLM.LLMWriteInterval 1000'
    enter ':csv start csv'
    see 'csv:on 1000s'
    tell_probe 1 Late
}

# The ring takes a sample only now and then, so this is repeated until it holds one of a smaller Audio.
grows_in_trend() {
    tell_probe 1 Audio
    llmtop exec "$probe" 'stat llm' | grep -Eq 'Audio .*▁.*▆'
}

test_history_outlasts_the_console_and_can_be_searched() {
    open_console
    enter ':stats.MaxPerGroup 17'
    enter ':sort peak'
    press q
    expect_terminal_restored 0
    expect_equal "$(xargs <"$XDG_STATE_HOME/llmtop/history")" "stats.MaxPerGroup 17 sort peak"

    enter "llmtop $probe"
    see LIVE
    press : Up
    see '^:sort peak$'
    press C-r M a x
    see "i-search.*Max.*stats.MaxPerGroup 17"
    press Enter
    see '^stats.MaxPerGroup = 17'
}

test_escape_cancels_a_search_for_good() {
    open_console
    press : C-r x
    see i-search
    press Escape
    see 'q Quit'
    press : h e l
    see '^:hel$'
}

test_tab_completes_while_the_figures_go_on() {
    open_console
    press : s t a t Space l Tab
    see '^llm  llmfull  llmplatform'
    tell_probe 2 Audio
    see 'Audio +5\.00'
    press p l Tab
    see '^:stat llmplatform$'
    press Enter
    see '\[3:Platform\]'
}

test_a_tag_set_is_switched_in_the_running_process() {
    open_console
    enter ':stat only llmassets'
    see "is off; 'tagset Assets on'"
    enter ':tagset assets on'
    see '\(earlier\) +3\.0'
    tell_probe 2 Hero
    see 'Hero +2\.00'
}

test_chinese_is_shown_typed_and_searched() {
    open_console
    tell_probe 7 网格体
    see '^▸ 网格体 {21}7\.00'
    press -l '/网格子'
    press BSpace Left
    see '^:filter 网格$'
    wait_until pane_is '#{cursor_x}' 10
    press Enter
    see 'filter:网格'
    lacks 'Audio' || fail "the filter lets Audio through"
    press : C-r 格
    see "i-search.*格.*filter 网格"
}

test_without_utf8_the_screen_is_ascii() {
    open_console LC_ALL=C
    tell_probe 7 网
    see '\\xe7\\xbd\\x91 +7\.00'
    expect_equal "$(screen | LC_ALL=C tr -d '\n -~')" "" "what is not ASCII"
}

test_no_color_leaves_out_colours() {
    local colour=$'\e''\[([0-9]+;)*[34][0-8][;m]'
    open_console
    expect_match "$(terminal capture-pane -p -e)" "$colour"
    press q
    expect_terminal_restored 0
    enter "NO_COLOR=1 llmtop $probe"
    see 'q Quit'
    expect_no_match "$(terminal capture-pane -p -e)" "$colour"
}

test_the_layout_follows_the_window() {
    open_console LINES=24 COLUMNS=80
    terminal resize-window -x 200 -y 60
    see 'SHARE'
    terminal resize-window -x 7 -y 2
    wait_until lacks SHARE
    terminal resize-window -x 40 -y 12
    see '^TAG .*PEAK$'
}

test_the_wheel_scrolls() {
    open_console TERM=xterm-256color
    terminal resize-window -x 80 -y 12
    see 'rows 1-6/'
    press -l $'\e[<65;9;9M'
    see 'rows 4-9/'
    press -l $'\e[<64;9;9M'
    see 'rows 1-6/'
}

test_ctrl_z_gives_the_shell_back_until_fg() {
    open_console
    press C-z
    see Stopped
    expect_terminal_restored 148
    tell_probe 2 Audio
    enter fg
    see 'Audio +5\.00'
    press 3
    see '\[3:Platform\]'
}

test_ctrl_c_cancels_the_prompt_and_then_quits() {
    open_console
    press : x
    see '^:x'
    press C-c
    see 'q Quit'
    press C-c
    expect_terminal_restored 0
}

test_a_fatal_signal_restores_the_terminal() {
    ulimit -c 0
    open_console
    kill -ABRT "$console"
    expect_terminal_restored 134
}

test_sigterm_closes_the_csv_files() {
    open_console
    start_csv_then_add_a_tag
    kill "$console"
    expect_terminal_restored 0
    expect_csv_closed
}

test_losing_the_terminal_closes_the_csv_files() {
    open_console
    start_csv_then_add_a_tag
    terminal kill-server
    wait_until has_ended "$console"
    expect_csv_closed
}

has_rows() {
    [ "$(cat csv/LLM_Pid*.csv | wc -l)" -gt "$1" ]
}

has_padded_header() {
    head -q -n 1 csv/LLM_Pid*.csv | grep ',Late, *  $' >/dev/null
}

# A column that joins a large file leaves the earlier rows short and the header padded, until the file is closed.
test_running_out_of_memory_restores_the_terminal_and_closes_the_csv_files() {
    local tag
    build_preload failing_malloc
    open_console "LD_PRELOAD=$PWD/failing_malloc.so"
    for tag in $(seq 500); do
        tell_probe 1 "T$tag"
    done
    enter ':LLM.LLMWriteInterval 0.002'
    enter ':csv start csv'
    see 'csv:on'
    wait_until has_rows 600
    tell_probe 1 Late
    wait_until has_padded_header

    touch no-memory
    expect_terminal_restored 2
    see '^llmtop: out of memory'
    expect_csv_closed
    ! has_padded_header || fail "the header is still padded"
}

# readline does not return when an allocation fails: it exits by itself.
test_running_out_of_memory_at_the_prompt_restores_the_terminal() {
    build_preload failing_malloc
    build_preload stepped_clock
    open_console "LD_PRELOAD=$PWD/failing_malloc.so:$PWD/stepped_clock.so"
    press :
    see '^:$'
    touch no-memory
    press x
    expect_terminal_restored 2
    see '^llmtop: out of memory'
}

test_an_idle_screen_sends_nothing() {
    open_console
    press Space
    see PAUSED
    terminal pipe-pane 'cat >sent'

    # The rows of the capture are the clock: several refreshes pass while they are written.
    llmtop csv "$probe" -o - --interval 0.5 --count 4 >/dev/null
    expect_equal "$(wc -c <sent)" 0 "bytes sent"
    press Space
    wait_until test -s sent
}

test_a_late_console_has_the_past_and_the_marks() {
    start_actor
    tell_probe mark level loaded
    open_shell
    enter "llmtop $probe"
    see 'Audio +3\.00'
    see '◆ level loaded'
    press q
    see '^shell\$$'

    wait_until grows_in_trend
    enter "llmtop $probe"
    see 'Audio .*▁.*▆'
}

test_the_picker_finds_a_new_process_and_moves_to_another() {
    open_shell
    enter llmtop
    see 'No process is tracked'
    LLM_OPTIONS=-LLM actor <<<'9 Gone' >/dev/null
    start_actor
    see "$probe +actor +live .* ago +3\."
    lacks ' 9\.0' || fail "a process that has exited is listed"
    press Enter
    see "actor $probe +LIVE"
    enter ':attach 4194305'
    see '4194305'
    press p
    see "^> +$probe +actor"
    press Enter
    see 'Audio +3\.00'
    kill -KILL "$probe"
    see "actor $probe +DEAD"
}

test_under_run_the_log_and_the_children_are_in_reach() {
    mkfifo input
    exec 7<>input
    printf '%s\n' 'printf "\033[31mhello\033[2J\n"' 'actor <input' 'exit 3' >wrapper
    open_shell 7>&-
    enter 'llmtop run sh wrapper; echo status $?'
    echo 3 Audio >&7
    see 'New output'
    see 'started actor .*shown here: p switches'
    press o
    see '^hello$'
    press p
    see 'actor +live'
    press g Enter
    see 'Audio +3\.00'
    press C-c
    see 'still running. Stop it'
    press Escape
    see 'q Quit'
    exec 7>&-
    see 'exited with status 3'
    press q
    see '^status 3'
}

test_of_several_children_the_largest_is_shown() {
    mkfifo input
    exec 7<>input
    printf '%s\n' 'mkfifo idle; exec 8<>idle' 'cat <idle 8>&- &' 'actor <input' >wrapper
    open_shell 7>&-
    enter 'llmtop run sh wrapper'
    echo 30 Audio >&7
    see 'started actor .*shown here'
    see 'Audio +30\.00'
    exec 7>&-
    see 'exited with status 0'
}

run_tests
