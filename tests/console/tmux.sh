# shellcheck shell=bash
# Sourced by the tests that drive the real console in tmux, from an interactive shell.

# shellcheck source=tests/support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"
export PATH=$BUILD_DIR/tests/console:$PATH

terminal() {
    tmux -u -S tmux.sock "$@" 8>&- 9<&-
}

screen() {
    terminal capture-pane -p
}

shows() {
    screen | grep -Eq -- "$1"
}

lacks() {
    ! shows "$1"
}

# see REGEX: waits until some line of the screen matches.
see() {
    (wait_until shows "$1") || fail "the screen was:"$'\n'"$(screen)"
}

press() {
    terminal send-keys "$@"
}

enter() {
    press -l -- "$1"
    press Enter
}

pane_is() {
    [ "$(terminal display-message -p "$1")" = "$2" ]
}

open_shell() {
    need tmux
    export TMPDIR=$PWD
    terminal -f /dev/null new-session -d -x 80 -y 24 env 'PS1=shell$ ' HISTFILE= bash --norc --noprofile
    on_exit 'terminal kill-server'
    see '^shell\$'
}

# build_preload NAME: makes NAME.so from tests/console/NAME.c.
build_preload() {
    need cc
    cc -D_GNU_SOURCE -fno-builtin -shared -fPIC -o "$1.so" "$SOURCE_DIR/tests/console/$1.c" -ldl
}

# For a console under stepped_clock.so.
uptime_shown() {
    screen | sed -nE '1s/.* up ([^ ]+) .*/\1/p'
}

uptime_is_not() {
    local uptime
    uptime=$(uptime_shown)
    [[ $uptime && $uptime != "$1" ]]
}

# step: 2.5 s pass for the program and then for the console. Ctrl-L wakes the console, and changes nothing.
step() {
    local before
    before=$(uptime_shown)
    tell_probe step
    echo >>clock
    steps=$((${steps:-0} + 1))
    press C-l
    wait_until uptime_is_not "$before"
}

# step_until COMMAND...: all the steps of a test may take a minute of the console's time.
step_until() {
    until "$@"; do
        [ "${steps:-0}" -lt 24 ] || fail "a minute passed without '$*'; the screen was:"$'\n'"$(screen)"
        step
    done
}
