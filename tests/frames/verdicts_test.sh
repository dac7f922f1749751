#!/bin/bash
# What `stat dumphitches` blames, in frames that are acted out by an injected clock.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/frames/lib.sh"

# Acts the hitch of its input between calm frames, as frame 4, and leaves the dump in the file `dump`.
hitch() {
    { calm 3 && cat && calm 2; } | act
    show 'stat dumphitches 4' >dump
}

expect_verdict() {
    expect_equal "$(grep -A 1 '^Hitch in frame' dump | tail -n 1)" "$1" verdict
}

expect_note() {
    expect_words "$(cat dump)" "$1"
}

test_it_looks_through_waits_to_the_first_cause() {
    synchronous_load | hitch
    expect_verdict "$VERDICT"
    expect_note 'The phase is BasePass. The slowest took 113 ms.'
    expect_note 'Game waited 416 ms in WaitForRender. The frame allocated 1.17 MiB.'
    expect_equal "$(grep -Eo '^▾ [A-Za-z]+' dump | xargs)" '▾ Submit ▾ Game ▾ Render' "the threads' trees"
    expect_equal "$(sed -n '/^Neighbours/,$p' dump | awk '/^ [0-9]/ {print $1, $3}' | xargs)" \
        '2 16.00 3 16.00 4 426.00 5 16.00 6 16.00' neighbours
    expect_words "$(show 'stat hitches')" '426.00 ms 1.17 MiB Submit: 300 CreateVertexBuffer, from Game/Tick/LoadAssetSync'
}

test_the_frames_own_thread_is_blamed_in_its_innermost_heavy_scope() {
    {
        say 'Game begin Engine Tick; pass 6; Game begin Engine Save'
        work Game Compress 45 && work Game Compress 45 && work Game Write 10
        say 'Game end; Game end; Game frame'
    } | hitch
    expect_verdict 'Game spent 90 ms in 2 calls of Tick/Save/Compress'
}

test_other_heavy_scopes_of_the_same_thread_follow_the_verdict() {
    {
        say 'Game begin Engine Tick'
        work Game Scripts 110 && say 'Game begin Engine Net' && work Game Send 70 && say 'Game end'
        work Game Audio 10 && say 'Game end' && work Game Save 50 && say 'Game frame'
    } | hitch
    expect_verdict 'Game spent 110 ms in Tick/Scripts'
    expect_equal "$(grep '^Also' dump)" 'Also, Game spent 70 ms in Tick/Net/Send.
Also, Game spent 50 ms in Save.'
}

test_a_part_of_the_cause_is_not_named_beside_it() {
    {
        say 'Game begin Engine Tick'
        work Game Scripts 40 && work Game Send 40 && work Game Audio 40 && say 'Game end; Game frame'
    } | hitch
    expect_verdict 'Game spent 120 ms in Tick'
    expect_no_match "$(cat dump)" Also
}

test_what_is_new_is_blamed_and_not_what_every_frame_costs() {
    for frame in 1 2 3 4 5; do
        work Game Physics 40
        [ "$frame" != 4 ] || work Game Collect 25
        say 'Game frame'
    done | act
    show 'stat dumphitches' >dump
    expect_verdict 'Game spent 25 ms in Collect'
}

test_time_in_no_scope_is_called_that() {
    { work Game Tick 6 && say 'pass 200; Game frame'; } | hitch
    expect_verdict 'Game spent 200 ms outside every scope'
}

test_a_frame_with_no_scopes_says_so() {
    say 'pass 200; Game frame' | hitch
    expect_verdict "Nothing was timed in these 200 ms; add LLM_CYCLE_SCOPE, or see 'stat group list'"
}

test_nobody_is_blamed_when_all_threads_wait() {
    { say 'Game sleep Engine WaitForRender' && work Render Draw 5 && idle Render Present 295 && say 'Game end; Game frame'; } | hitch
    expect_verdict 'Game waited 300 ms in WaitForRender, and no timed work on another thread explains it'
}

test_a_command_that_waits_is_followed_to_the_end_of_the_chain() {
    {
        say 'Game queue g; Game sleep Engine WaitForRender; Render run g Flush; Render queue r' \
            'Render sleep Engine WaitForSubmit; pass 2; Submit run r ReadBack shadow_map'
        idle Submit WaitForGpu 198
        say 'Submit end; Render end; Render end; Game end; Game frame'
    } | hitch
    expect_verdict 'Submit spent 198 ms in ReadBack (shadow_map), queued in Render/Flush, from Game'
    expect_note 'Of that, 198 ms is waiting in WaitForGpu.'
}

test_work_that_the_frame_asked_for_comes_before_a_busier_bystander() {
    say 'Game queue g; Game sleep Engine WaitForRender; Loader begin Engine Decode; pass 50' \
        'Render run g Compile water; pass 150; Render end; Loader end; Game end; Game frame' | hitch
    expect_verdict 'Render spent 150 ms in Compile (water), queued in Game'
    expect_note 'Also, Loader spent 200 ms in Decode.'
}

test_a_thread_that_is_always_busy_is_blamed_last_and_with_doubt() {
    { say 'Loader begin Engine Decode' && calm 3 && idle Game Sleep 200 && say 'Game frame'; } | act
    show 'stat dumphitches' >dump
    expect_note 'Loader is as busy in frames that are not slow, so this may be chance.'

    {
        say 'Loader begin Engine Decode' && calm 3
        say 'Game sleep Engine Join; pass 80' && work Render Cull 120 && say 'Game end; Game frame'
    } | act
    show 'stat dumphitches' >dump
    expect_verdict 'Render spent 120 ms in Cull'
}

test_a_wait_that_is_not_marked_gets_a_hint() {
    say 'Game begin Engine Flush; Game queue g; Render run g Upload; pass 100; Render end; Game end; Game frame' | hitch
    expect_verdict 'Game spent 100 ms in Flush'
    expect_note 'Render spent 100 ms in Upload, queued in Game/Flush. If Game waited for that, mark the wait with LLM_WAIT_SCOPE.'
}

test_work_that_spans_frames_is_added_up() {
    {
        calm 3
        say 'Game begin Engine Spawn; Game queue g; Game end'
        say 'Submit run g Upload a; pass 12; Submit end; Submit run g Upload b; pass 4; Game frame' \
            'Game sleep Engine WaitForRender; pass 96; Submit end; Submit run g Upload c; pass 4; Game end; Game frame' \
            'pass 9; Submit end; Game frame'
        calm 2
    } | act
    show 'stat dumphitches' >dump
    expect_verdict 'Submit spent 100 ms in Upload (b), queued in Game/Spawn'
    expect_note 'It was queued in frame 4.'
    expect_note 'This work spans frames 4 to 6: 125 ms in 3 calls.'
}

test_a_low_frame_rate_is_told_from_a_peak() {
    for _ in 1 2 3 4 5; do work Game Tick 70 && say 'Game frame'; done | act
    expect_words "$(show 'stat dumphitches 3')" "Game spent 70 ms in Tick Its neighbours are about as slow, so this is a low frame rate"
}

test_hitches_come_newest_first_and_the_worst_can_be_asked_for() {
    for time in 61 300 60 100; do calm 1 && work Game Tick $time && say 'Game frame'; done | act
    expect_equal "$(show 'stat dumphitches' | grep -Eo '^Hitch in frame [0-9]+ [0-9]+' | cut -d ' ' -f 4- | xargs)" '8 100 4 300 2 61'
    expect_match "$(show 'stat dumphitches worst')" '^Hitch in frame 4 300 ms .* per thread$'
    expect_equal "$(show 'stat dumphitches worst' | grep -Eo '^Hitch in frame [0-9]+')" 'Hitch in frame 4'
}

test_names_from_the_program_stay_text() {
    printf 'Game run x Load\033[2J \033]0;%%n\377\npass 100\nGame end\nGame frame\n' | hitch
    expect_verdict 'Game spent 100 ms in Load\x1b[2J (\x1b]0;%n\xff)'
}

run_tests
