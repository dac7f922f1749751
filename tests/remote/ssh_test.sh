#!/bin/bash
# The console and the CSV stream at the far end of a real SSH connection.
# shellcheck disable=SC2016 # commands for other shells are in single quotes

# shellcheck source=tests/console/tmux.sh
source "$SOURCE_DIR/tests/console/tmux.sh"
# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"
# shellcheck source=tests/remote/sshd.sh
source "$SOURCE_DIR/tests/remote/sshd.sh"
PATH=$BUILD_DIR/tests/cli:$PATH

# connect COMMAND [VARIABLE=VALUE...]: runs it through 'ssh -t' in tmux. All that the terminal receives goes to the file
# "received". The client's PID is in the file "client", and the command's in "remote".
connect() {
    start_sshd
    open_shell
    printf 'echo $$ >remote; exec %s\n' "$1" >far.sh
    echo 'echo $$ >client; exec ssh -F ssh_config -t far exec sh far.sh' >near.sh
    terminal pipe-pane 'cat >received'
    enter "${*:2} sh near.sh; echo status \$?"
}

# attach [VARIABLE=VALUE...]
attach() {
    start_actor 'hold Audio 3145728'
    connect "llmtop $probe" "$@"
    see 'Audio +3\.00'
}

# The client has no chance to say goodbye.
drop_connection() {
    kill -KILL "$(cat client)"
    wait_until has_ended "$(cat remote)"
}

test_the_console_follows_the_program_the_keys_and_the_window() {
    attach
    tell_probe 'hold Audio 2097152'
    see 'Audio +5\.00'
    press 3
    see '\[3:Platform\]'
    terminal resize-window -x 120 -y 30
    see '^llmtop .{100,}\[MiB\]$'
    press q
    see 'status 0$'
    wait_until pane_is '#{alternate_on}#{cursor_flag}#{mouse_any_flag}' 010
}

test_without_a_terminal_the_console_names_the_remedy() {
    start_sshd
    start_actor
    expect_status 2 ssh -F ssh_config -n far llmtop "$probe"
    expect_said "ssh -t"
}

test_csv_streams_row_by_row_and_ends_with_the_program() {
    start_sshd
    start_actor 'hold Audio 3145728'
    start_job ssh -F ssh_config -n far llmtop csv "$probe" -o - --interval 0.1
    wait_until grep -q ',default,Audio,3145728,3145728,1$' job.out
    tell_probe 'hold Audio 1000'
    stop_probe
    finish_job 0
    expect_equal "$(head -n 1 job.out)" time,group,name,bytes,peak,blocks
    expect_match "$(grep ,Audio, job.out | tail -n 1)" ',default,Audio,3146728,3146728,2$'
    expect_rectangular job.out
    expect_equal "$(cat job.err)" "" "standard error"
}

test_a_dropped_stream_ends_llmtop_and_not_the_program() {
    start_sshd
    start_actor 'hold Audio 3145728'
    start_job ssh -F ssh_config -n far "echo \$\$ >remote; exec llmtop csv $probe -o - --interval 0.1"
    wait_until grep -q ,Audio, job.out
    echo "$job" >client
    drop_connection
    finish_job 137
    tell_probe 'hold Audio 1000'
    expect_equal "$(figure "$probe" .default.Audio.bytes)" 3146728
}

# With so long an interval, only a file that was closed in good order has the late tag.
test_a_dropped_console_closes_its_csv_files() {
    attach
    enter ':LLM.LLMWriteInterval 1000'
    enter ':csv start csv'
    wait_until has_lines 2 'csv/LLM_Pid*'
    tell_probe 'hold Late 1048576'
    drop_connection
    expect_rectangular csv/LLM_Pid* csv/LLMPlatform_Pid*
    expect_equal "$(column_of Late csv/LLM_Pid* | xargs)" '0.00 1.00'
    expect_equal "$(figure "$probe" .state)" live
}

test_a_dropped_run_leaves_the_program_running_and_its_captures_whole() {
    on_exit 'touch late go'
    connect 'llmtop run --csv csv --save run.llm --interval 1000 --log log sh -c "
        actor \"hold Audio 3145728\" \"announce pid\" \"await late\" \"hold Late 1048576\" \"await go\"; echo survived"'
    pid=$(announced pid)
    wait_until has_lines 2 'csv/LLM_Pid*'
    see 'LIVE.*csv:on'
    drop_connection
    expect_rectangular csv/*
    expect_equal "$(cat csv/LLM_Pid* | wc -l)" 3 "the header, the first row and the closing row"
    expect_equal "$(figure run.llm '.warnings | length')" 0 "warnings about the recording"

    touch late
    wait_until holds "$pid" '.default.Late.bytes == 1048576'
    touch go
    wait_until grep -q survived log
}

test_a_capture_under_nohup_outlasts_the_connection() {
    start_sshd
    start_actor 'hold Audio 3145728'
    ssh -F ssh_config -n far "nohup llmtop record $probe -o night.llm >record.log 2>&1 </dev/null & echo \$! >remote"
    wait_until holds night.llm '.default.Audio.bytes == 3145728'
    tell_probe 'hold Late 1000'
    stop_probe
    wait_until has_ended "$(cat remote)"
    expect_equal "$(figure night.llm '"\(.state) \(.default.Late.bytes)"')" 'exited 1000'
}

# All that the client reads, which is the encrypted stream.
bytes_received() {
    awk '/^rchar:/ { print $2 }' "/proc/$(cat client)/io"
}

test_an_idle_screen_sends_under_a_kilobyte_a_second() {
    attach TERM=xterm-256color
    sleep 3 # the columns settle once there are rates and trends to show
    local began=${EPOCHREALTIME/./} before rate
    before=$(bytes_received)
    sleep 5
    rate=$((($(bytes_received) - before) * 1000000 / (${EPOCHREALTIME/./} - began)))
    echo "    $rate bytes a second"
    expect_between $rate 1 999 "bytes a second"
}

test_an_unknown_terminal_and_a_missing_locale_give_the_whole_console() {
    attach TERM=no-such-terminal LC_ALL= LANG=xx_XX.UTF-8
    see '▼ LIVE'
    enter ':filter nothing é'
    see 'nothing é'
    wait_until lacks 'Audio +3\.00'
    press Q
    see 'status 0$'
}

test_a_missing_locale_that_is_not_utf8_gives_ascii() {
    attach LC_ALL= LANG=xx_XX.ISO-8859-1
    expect_equal "$(screen | LC_ALL=C tr -d '\n -~')" "" "what is not ASCII"
}

test_a_dumb_terminal_gets_plain_text() {
    attach TERM=dumb LC_ALL=C
    tell_probe 'hold Audio 2097152'
    wait_until eval 'press Enter; sleep 0.2; shows "Audio +5\.00"'
    enter 3
    see '\[3:Platform\]'
    enter /Stack
    wait_until lacks '^ *ProgramSize'
    see '^ *ThreadStack'
    enter 'stat nonsense'
    see "nonsense'"
    enter quit
    see 'status 0$'
    wait_until grep -q 'status 0' received
    expect_equal "$(sed -n '/^llmtop /,/status 0/p' received | sed '$d' | LC_ALL=C tr -d '\r\n -~' | od -c)" 0000000 \
        "what is not plain text"
}

test_a_dumb_terminal_can_run_a_program_and_stop_it() {
    on_exit 'touch go'
    connect 'llmtop run actor "announce pid" "await go"' TERM=dumb
    see 'actor [0-9]+ +LIVE'
    enter q
    see 'Stop it'
    enter s
    see 'status 0$'
    has_ended "$(announced pid)" || fail "the program still runs"
}

run_tests
