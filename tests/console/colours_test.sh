#!/bin/bash
# The colours that reach a terminal, by the kind of its description.
# shellcheck source=tmux.sh
source "$SOURCE_DIR/tests/console/tmux.sh"

# colours_under TERM: leaves the first screen, with its escape sequences, in $shown.
colours_under() {
    infocmp "$1" >/dev/null 2>&1 || skip "there is no description of $1"
    printf '%s\n' Total,Audio, 2.00,1.00, >game.csv
    open_shell
    enter "TERM=$1 llmtop game.csv"
    see '^ *Audio +1\.00'
    shown=$(terminal capture-pane -pe)
}

test_256_colours_go_by_their_numbers() {
    colours_under xterm-256color
    expect_match "$shown" '48;5;24m'
    expect_match "$shown" '38;5;244m'
}

# In xterm's table, 24 is 005f87, 231 is ffffff and 244 is 808080.
test_a_direct_colour_terminal_gets_the_same_colours_as_rgb() {
    colours_under xterm-direct
    expect_match "$shown" '48;2;0;95;135m'
    expect_match "$shown" '38;2;255;255;255m'
    expect_match "$shown" '38;2;128;128;128m'
    expect_no_match "$shown" '38;2;0;0;[0-9]+m'
}

run_tests
