#!/bin/bash
# Frame stats of a process that runs, by the real clock.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/frames/lib.sh"
# shellcheck source=../console/tmux.sh
source "$SOURCE_DIR/tests/console/tmux.sh"

start_puppet() {
    start_probe "$PUPPET" real
    target=$probe
}

test_a_group_is_switched_in_the_process_and_shows_at_once() {
    start_puppet
    tell 'verbose Physics; Game begin Physics Solve; Game end'
    expect_words "$(show 'stat physics')" "This group is off; 'stat group enable Physics' switches it on."
    expect_words "$(show 'stat group enable PHYSICS' 'stat group list')" 'Physics on off (verbose) 1 0'
    tell 'Game begin Physics Solve; Game end'
    expect_match "$(show 'stat physics')" '^ Solve '
    show 'stat group disable all' >/dev/null
    expect_words "$(show 'stat group list')" 'Physics off'
}

test_the_threshold_belongs_to_the_process() {
    start_puppet
    expect_match "$(show t.HitchFrameTimeThreshold)" '^t.HitchFrameTimeThreshold = 60$'
    show 't.HitchFrameTimeThreshold 600000' >/dev/null
    tell 'Game frame; pass 70; Game frame'
    expect_words "$(show 'stat hitches')" 'No frame was a hitch.'
    expect_match "$(show 't.hitchframetimethreshold=0.5' t.HitchFrameTimeThreshold)" ' = 0.5$'
    expect_match "$(show 't.HitchFrameTimeThreshold 0.75ms' t.HitchFrameTimeThreshold)" ' = 0.75$'
    tell 'pass 1; Game frame'
    expect_equal "$(show 'stat hitches' | awk '/^ [12] / {print $1}')" 2 "the frames that are hitches"
}

test_a_hang_is_explained_while_it_lasts() {
    start_puppet
    tell 'Game frame; Game frame; Game begin Engine Load; Game queue g; Game end; Game sleep Engine WaitForRender' \
        'Render run g Upload; Render begin Engine Map; pass 1100'
    view=$(show 'stat unit' 'stat dumphitches')
    expect_match "$view" "^No frame has ended for [0-9.]+ m?s; 'stat dumphitches' tells why"
    expect_match "$view" '^ Frame ~'
    expect_match "$view" '^ Game [0-9.,]+ m?s WaitForRender$'
    expect_match "$view" '^ Render [0-9.,]+ m?s Upload/Map$'
    expect_match "$view" '^Render has spent [0-9.]+ m?s in Upload, queued in Game/Load$'
    expect_match "$view" '^! No frame for [0-9.]+ m?s. Render: Upload, from Game/Load$'
}

test_a_program_without_stats_is_told_how_to_get_them() {
    start_puppet
    expect_status 2 llmtop exec "$probe" 'stat unit'
    expect_match "$(cat err)" 'llm/stats.h'
}

test_the_console_leads_from_the_list_of_hitches_to_a_verdict() {
    start_puppet
    tell 'Game frame; Game begin Engine Load; Game queue g; Game end; Game sleep Engine WaitForRender' \
        'Render run g Upload rock; pass 500; Render end; Game end; Game frame'
    show 't.HitchFrameTimeThreshold 600000' >/dev/null # or standing still would be the newest hitch
    open_shell
    enter "llmtop $probe"
    see LIVE
    enter ':stat only hitches'
    see '^ +1 .*Render: Upload, from Game/Load'
    press Enter
    see '^Render spent [0-9.]+ m?s in Upload \(rock\), queued in Game/Load'
    see 'q Back$'
    press q
    see '^ +1 .*Render: Upload, from Game/Load'
    see 'q Quit$'
    press Enter
    see '^Hitch in frame 1 '
    press 1
    see 'q Quit$'
    see '^TAG .*LIVE'
    press H
    see '^Hitch in frame 1 '
}

run_tests
