#!/bin/bash
# What contrib/build-static made, in a terminal on a machine with no terminfo database and no locales. .ci/static runs
# this, with $BUILD_DIR at build-static; 'make check' does not.
# shellcheck disable=SC2016 # commands for other shells are in single quotes

# shellcheck source=tests/console/tmux.sh
source "$SOURCE_DIR/tests/console/tmux.sh"

native=$BUILD_DIR/$(uname -m)

# llmtop_for ARCHITECTURE: the command that runs it here.
llmtop_for() {
    [ "$1" = "$(uname -m)" ] || printf 'qemu-%s ' "$1"
    printf '%q' "$BUILD_DIR/$1/llmtop"
}

# Also starts a tracked program there, whose PID is in $program. It grows once the file "more" exists.
open_bare_shell() {
    need unshare cc qemu-aarch64 qemu-x86_64
    cc -pthread -fno-builtin -g -I"$SOURCE_DIR/include" -o actor "$SOURCE_DIR/tests/cli/actor.c" \
        "$native/libllm.so.0" "-Wl,-rpath,$native"
    cat >bare.sh <<'END'
for folder in /etc/terminfo /lib/terminfo /usr/lib/terminfo /usr/share/terminfo /usr/lib/locale /usr/share/locale \
    /usr/lib/*/gconv; do
    [ ! -d "$folder" ] || mount -t tmpfs empty "$folder" || exit
done
unset TERMINFO TERMINFO_DIRS
LLM_OPTIONS='-LLM -LLMSTACKS=Audio' ./actor 'hold Audio 3145728' 'announce pid' 'await more' 'hold Audio 2097152' 'await go' &
PS1='bare$ ' exec sh
END
    open_shell
    on_exit 'touch more go'
    enter 'unshare -rm sh bare.sh'
    see '^bare\$'
    enter 'infocmp vt100 >/dev/null 2>&1; echo "infocmp $? $(locale charmap 2>/dev/null)"'
    see '^infocmp 1 ANSI_X3.4-1968$'
    wait_until test -s pid
    program=$(cat pid)
}

# expect_console ARCHITECTURE TERM
expect_console() {
    expect_no_match "$(readelf --program-headers "$BUILD_DIR/$1/llmtop")" 'INTERP|DYNAMIC'
    open_bare_shell
    enter "TERM=$2 $(llmtop_for "$1") $program; echo status \$?"
    see 'Audio +3\.00'
    see '^Total [0-9.]+ = Tracked [0-9.]+ '
    pane_is '#{alternate_on}' 1 || fail "the console is not on the alternate screen"
    expect_equal "$(screen | LC_ALL=C tr -d '\n -~')" "" "what is not ASCII"
    touch more
    see 'Audio +5\.00'
    enter ':calls Audio'
    see 'hold .*actor\.c:[0-9]+'
    press : Up
    see '^:calls Audio'
    press C-c Q
    see 'status 0$'
    wait_until pane_is '#{alternate_on}#{cursor_flag}#{mouse_any_flag}' 010
}

test_x86_64_attaches() {
    expect_console x86_64 tmux-256color
}

test_aarch64_attaches() {
    expect_console aarch64 tmux-256color
}

test_an_unknown_terminal_is_taken_for_xterm() {
    expect_console aarch64 no-such-terminal
}

test_a_dumb_terminal_gets_plain_text() {
    open_bare_shell
    enter "TERM=dumb $(llmtop_for aarch64) $program"
    see 'Audio +3\.00'
    see '^key or command'
    pane_is '#{alternate_on}' 0 || fail "the console is on the alternate screen"
}

test_run_finds_its_library_and_keeps_its_terminfo_from_the_program() {
    open_bare_shell
    enter "$(llmtop_for "$(uname -m)") run --log log env; echo status \$?"
    see 'env [0-9]+ +EXITED'
    press Q
    see 'status 0$'
    expect_match "$(cat log)" '^LD_PRELOAD=.*libllm\.so\.0'
    expect_no_match "$(cat log)" '^TERMINFO='
}

run_tests
