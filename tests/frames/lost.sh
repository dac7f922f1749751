#!/bin/bash
# Budgets on stats when frames or scopes were lost.

# shellcheck source=tests/frames/lib.sh
source "$SOURCE_DIR/tests/frames/lib.sh"

# More than the ring holds, of 10 ms each.
flood() {
    awk 'BEGIN { for (i = 0; i < 40000; i++) print "pass 10\nGame frame" }'
}

test_overwritten_frames_leave_only_what_the_hitches_prove() {
    { work Game Tick 25 && say 'Game frame' && flood; } | act
    expect_status 2 llmtop check dead.llmseg --budget stat:unit/Frame.mean=20ms
    expect_match "$(cat err)" 'not judged, because some frames were lost'
    expect_status 2 llmtop check dead.llmseg --budget stat:unit/Frame.max=20ms
    expect_status 2 llmtop check dead.llmseg --budget 'stat:group/Engine/Tick.*=20ms'
    expect_status 1 llmtop check dead.llmseg --budget stat:unit/Frame.mean=5ms
    expect_status 0 llmtop check dead.llmseg --budget stat:unit/Frame.max=1s --budget stat:unit/Run.hitches=0
}

test_a_lost_name_spoils_budgets_on_scopes_but_not_on_frames() {
    { work Game "$(printf '%0300d' 0)" 1 && calm 3; } | act
    expect_status 2 llmtop check dead.llmseg --budget stat:group/Engine/Tick.inclusive_mean=1s
    expect_match "$(cat err)" 'not judged, because some stats or cycle scopes'
    expect_status 0 llmtop check dead.llmseg --budget stat:unit/Frame.mean=1s
}

run_tests
