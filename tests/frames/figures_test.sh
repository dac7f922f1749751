#!/bin/bash
# Timing arithmetic through the real tracker, by an injected clock. Every expected figure is worked out by hand.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/frames/lib.sh"

# Frames of 10, 20 and 30 ms. Tick has 6, 12 and 0 ms, of which Step has 4 in two calls, 9 in one, and none.
three_frames() {
    say 'Game begin Engine Tick; pass 2'
    work Game Step 1
    work Game Step 3
    say 'Game end; pass 1'
    idle Game Sleep 3
    say 'Game frame; Game begin Engine Tick; pass 3'
    work Game Step 9
    say 'Game end'
    idle Game Sleep 8
    say 'Game frame; pass 2'
    idle Game Sleep 28
    say 'Game frame'
}

test_a_group_gives_calls_and_inclusive_and_exclusive_times() {
    three_frames | act
    view=$(show 'stat engine')
    expect_words "$view" 'CALLS INC AVG ▼ INC MAX EXC AVG EXC MAX'
    expect_words "$view" 'Tick 0.67 6.00 ms 12.00 ms 1.67 ms 3.00 ms'
    expect_words "$view" 'Step 1 4.33 ms 9.00 ms 4.33 ms 9.00 ms 0 B 2'
    expect_words "$view" 'Sleep (wait) 1 13.00 ms 28.00 ms'
}

test_time_outside_scopes_is_work_on_the_frames_thread_alone() {
    { work Render Draw 5 && say 'Game frame' && three_frames; } | act
    view=$(show 'stat unit')
    expect_words "$view" 'Frame 16.25 ms 30.00 ms 5.00 ms 61.5/s 4 0'
    # Game works 5, 7, 12 and 2 ms, of which 5, 1, 0 and 2 are in no scope. It waits 0, 3, 8 and 28.
    expect_words "$view" 'Game 6.50 ms 12.00 ms 9.75 ms 28.00 ms 2.00 ms 40.0%'
    expect_words "$view" 'Render 1.25 ms 5.00 ms 0 ms 0 ms 15.00 ms 7.7%'
    expect_words "$view" 'No thread bounds the frame: the busiest, Game, works 6.5 ms of 16 ms.'
}

test_percentiles_are_of_the_last_second_and_of_the_whole_run() {
    {
        for _ in {1..100}; do work Game Tick 40 && say 'Game frame'; done
        for _ in {1..94}; do work Game Tick 9 && say 'Game frame'; done
        for ms in 12 12 12 12 50 56; do work Game Tick $ms && say 'Game frame'; done
    } | act
    view=$(show 'stat unit')
    expect_match "$view" '^ Frame 10.00 ms .* 100 0 0 B 9.00 ms 12.00 ms 50.00 ms$'
    expect_match "$view" '^ Since the start 0 ~(39\.[789]|40\.[012]). ms ~(39\.[789]|40\.[012]). ms ~(39\.[789]|40\.[012]). ms'
}

test_the_thread_that_the_frame_waits_for_bounds_it() {
    {
        say 'Loader begin Engine LongJob; Game frame; pass 1000; Game frame'
        for _ in {1..40}; do
            say 'Render begin Engine Draw; pass 5; Game sleep Engine WaitForRender; pass 25; Render end; pass 2' \
                'Game end; Game frame'
        done
    } | act
    expect_words "$(show 'stat unit')" 'Render bounds the frame: it works 30 ms of 32 ms.'
}

test_a_scope_gives_each_frame_that_it_spans_its_share() {
    say 'pass 6; Render begin Engine Bake; pass 4; Game frame; pass 10; Game frame; pass 1; Render end; pass 9; Game frame' | act
    expect_words "$(show 'stat dumpframe 1')" 'Bake 1 4.00 ms'
    expect_words "$(show 'stat dumpframe 2')" 'Bake 0 10.00 ms'
    expect_words "$(show 'stat dumpframe 3')" 'Bake 0 1.00 ms'
    expect_words "$(show 'stat dumpave 2')" 'Bake 0 5.50 ms 10.00 ms'
}

test_a_stat_within_itself_counts_once_and_threads_add_up() {
    {
        say 'Game begin Engine Load; pass 1; Game begin Disk Read; pass 2'
        work Game Load 4
        say 'Game end; Game end'
        work Render Load 8
        say 'Game frame'
    } | act
    expect_words "$(show 'stat engine')" 'Load 3 15.00 ms 15.00 ms 13.00 ms 13.00 ms'
    # The tree of a group passes over the scopes of others.
    expect_words "$(show 'stat tree engine')" '▾ Game 7.00 ms 7.00 ms 0 B ▾ Load 1 7.00 ms 7.00 ms 1.00 ms 1.00 ms 0 B 1 Load 1 4.00 ms'
}

test_dumpave_and_dumpmax_differ_in_their_order() {
    {
        work Game Rare 9
        for _ in 1 2 3; do work Game Steady 5 && say 'Game frame'; done
    } | act
    expect_equal "$(show 'stat dumpave' | grep -Eo 'Rare|Steady' | xargs)" 'Steady Rare'
    expect_equal "$(show 'stat dumpmax' | grep -Eo 'Rare|Steady' | xargs)" 'Rare Steady'
}

test_counters_clear_and_accumulators_do_not() {
    say 'Game count Net Packets 10; Game measure Net Loss 0.5; Game gather Net Players 3; Game hold Net Buffers 2048' \
        'pass 10; Game frame' \
        'Game count Net Packets 30; Render count Net Packets 5; Game gather Net Players 3; pass 10; Game frame' \
        'Game measure Net Loss 0.25; Game hold Net Buffers 3072; pass 10; Game frame; Game gather Net Players -5' | act
    view=$(show 'stat net')
    expect_words "$view" 'AVG MAX MIN LAST Packets 15 35 0 0'
    expect_match "$view" '^ Loss 0\.250* 0\.50* 0 0\.250*$'
    expect_words "$view" 'Players 5 6 3 1'
    expect_words "$view" 'Buffers 3.00 KiB 5.00 KiB 2.00 KiB 5.00 KiB'
}

test_commands_are_charged_back_along_the_whole_chain() {
    synchronous_load | act
    # They begin 14, 15 and 16 ms into the frame, and then at 129 to 425 ms. All were queued at 10 ms.
    local submit='300 412.00 ms 412.00 ms 264.38 ms 415.00 ms 1.17 MiB 113.00 ms house_03'
    expect_words "$(show 'stat commands command')" "CreateVertexBuffer $submit BeginFrame 1 4.00 ms 4.00 ms 10.00 ms"
    expect_words "$(show 'stat commands phase')" "BasePass $submit CreateVertexBuffer 300"
    view=$(show 'stat commands origin')
    expect_match "$view" '^▾ Game/Tick/LoadAssetSync 301 416.00 ms .* 1.17 MiB'
    expect_words "$view" "▾ Render/BeginFrame $submit CreateVertexBuffer $submit BeginFrame 1 4.00 ms"
}

test_a_command_inside_another_counts_once_and_an_unknown_origin_has_no_queue() {
    say 'Render run x Batch; pass 2; Render run x Draw; pass 5; Render end; Render end; Game frame' | act
    expect_words "$(show 'stat commands origin')" '(unknown) 2 7.00 ms 7.00 ms n/a n/a'
    expect_words "$(show 'stat commands command')" 'Batch 1 2.00 ms'
}

test_a_server_with_no_frames_is_shown_per_second_with_its_open_window() {
    # The last second holds the end of one window of 1.5 s, and the open one has lasted 0.5 s.
    { work Net Request 100 && say 'pass 1400' && work Net Request 200 && work Net Request 300; } | act_without_frames
    view=$(show 'stat unit' 'stat engine' 'stat hitches')
    expect_words "$view" 'There are no frames, so averages are per second.'
    expect_words "$view" 'Net 300.00 ms 500.00 ms 0 ms 0 ms 700.00 ms 30.0%'
    expect_words "$view" 'Request 1.50 300.00 ms 500.00 ms'
    expect_words "$view" 'There are no frames, and so no hitches.'
}

test_a_server_never_has_a_maximum_below_its_average() {
    # 400 ms in a window of a second, and 400 ms more in the open one: 800 ms in 1.4 s.
    { work Net Request 400 && say 'pass 600' && work Net Request 400; } | act_without_frames
    expect_words "$(show 'stat engine')" 'Request 1.43 571.43 ms 571.43 ms'
}

test_a_dead_program_shows_the_scopes_that_it_died_in() {
    { calm 2 && say 'Game begin Engine Tick; pass 3; Render sleep Engine Idle; pass 4; Game begin AI Think'; } | act
    view=$(show 'stat unit')
    expect_words "$view" 'The program died in frame 3, at least 7.0 ms into it.'
    expect_words "$view" 'Render ~4.00 ms Idle Game ~0 ms Tick/Think'
    expect_words "$(show 'stat dumpframe')" 'Tick 1 7.00 ms 7.00 ms 7.00 ms n/a running'
}

test_mistakes_name_their_remedy() {
    calm 2 | act
    local command expected
    while IFS='|' read -r command expected; do
        expect_status 2 llmtop exec dead.llmseg "$command"
        expect_match "$(cat err)" "$expected"
    done <<'EOF'
stat dumpframe 99|frame 99 is not kept
stat dumpframe -1|takes a frame's number or 'open'
stat dumphitches 2|no hitch is kept for frame 2; 'stat hitches'
stat dumpave 0|takes a number of frames
stat group enable Physics|no stat group 'Physics'; it has Engine
stat group disable Engine|has ended
t.HitchFrameTimeThreshold fast|takes milliseconds
EOF
}

test_an_unknown_group_lists_each_known_one_once() {
    { say 'Game begin AI Think; Game end; Game measure Engine Load 0.5; Game measure AI Mood 1' && calm 2; } | act
    expect_status 2 llmtop exec dead.llmseg 'stat nonsense'
    expect_match "$(cat err)" 'groups are (AI, Engine|Engine, AI), llm,'
}

test_a_budget_on_a_time_is_told_that_it_lacks_its_unit() {
    calm 2 | act
    expect_status 2 llmtop check dead.llmseg --budget stat:unit/Frame.max=33
    expect_match "$(cat err)" "the figure's unit, as in 33ms"
}

run_tests
