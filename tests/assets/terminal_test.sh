#!/bin/bash
# The views of assets in a real terminal of 80x24.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/assets/lib.sh"
# shellcheck source=../console/tmux.sh
source "$SOURCE_DIR/tests/console/tmux.sh"

test_a_log_opens_on_its_demands_and_enter_asks_why() {
    open_shell
    enter "llmtop '$FIXTURE'"
    see '^7 demands: 3 stuck'
    see '^  /Game/Tree +stuck +Failed '
    press Down Down Enter
    see '^Near miss: it was built as r12 for ios'
    see "^Check: $CHECK_BUILD"
    press Escape
    see '^7 demands: 3 stuck'
    press Down Enter
    see '^Stuck at Stale'
}

test_a_list_below_other_groups_opens_under_its_own_heading_and_on_its_first_row() {
    start_streamer
    local i
    for i in {1..20}; do
        tell_probe begin "Hero$i" Lobby 1 r1 android
    done
    open_shell
    enter "llmtop $probe"
    see LIVE
    enter ':stat assets'
    see '^20 demands'
    lacks '^TAG'
    press Enter
    see '^Last good state: None'
}

test_names_are_completed() {
    open_shell
    enter "llmtop '$FIXTURE'"
    see '^7 demands'
    press -l ':why /g'
    press Tab
    see '^:why /Game/$'
    press t Tab
    see '^:why /Game/Tree'
    press C-u
    press -l 'why do'
    press Tab Enter
    see '^Render figures: n/a'
}

test_a_log_is_followed_as_it_grows_and_when_it_is_rotated() {
    event Hero Acquired Installed 1 2 '"demand": 1' >log
    open_shell
    enter 'llmtop log'
    see '^  Hero +stuck +Installed'
    event Hero Installed Resident 2 3 '"demand": 1' >line
    head -c 30 line >>log
    see '^! log:2: the last line is still being written'
    tail -c +31 line >>log
    see '^  Hero +stuck +Resident'
    wait_until lacks '^! log'
    mv log log.1
    event Hero Resident MaterializedLogic 3 4 '"demand": 1' >log
    see '^  Hero +finished +MaterializedLogic'
    echo oops >log
    see '^! log:1: '
}

test_an_answer_follows_the_program_and_its_log_and_holds_during_a_pause() {
    start_streamer
    touch log
    open_shell
    enter "llmtop $probe --events log"
    see LIVE
    enter ':stat only assets'
    see '^So far no demand'
    tell_probe begin Hero Lobby 1 r1 android
    see '^  Hero .* None'
    enter ':why Hero'
    see '^Last good state: None'
    event Hero ArtifactVerified Acquired 1 2 >>log
    see '^Last good state: Acquired'
    press Space
    see PAUSED
    go Resident
    enter ':why Hero @Lobby'
    see '\[why Hero @Lobby\]'
    see '^Last good state: Acquired'
    press Space
    see '^Last good state: Resident'
}

run_tests
