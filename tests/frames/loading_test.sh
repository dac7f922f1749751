#!/bin/bash
# What a program times before its first frame is per second, and does not count against a limit per frame.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/frames/lib.sh"

# Three seconds of reading, with 100 files counted in each and a pool of 8 MiB.
load() {
    say 'Game hold IO Pool 8388608'
    for _ in {1..300}; do
        say 'Game begin IO Read; Game count IO Files 1; pass 10; Game end'
    done
    say 'Game begin IO Unpack; pass 1200; Game end; Game begin IO Read; Game end; Game hold IO Pool -8388608'
}

play() {
    say 'Game frame'
    for _ in {1..300}; do
        say 'Game begin IO Read; Game count IO Files 1; pass 5; Game end; Game frame'
    done
}

# judge STATUS BUDGET: on the segment, and on a recording of it.
judge() {
    [ -e dead.llm ] || llmtop record dead.llmseg -o dead.llm
    expect_status "$1" llmtop check dead.llmseg --budget "stat:$2"
    expect_status "$1" llmtop check dead.llm --budget "stat:$2"
}

test_only_frames_are_held_to_a_limit_per_frame() {
    { load && play; } | act_without_frames
    judge 0 'group/IO/*.inclusive_mean=5ms'
    judge 1 'group/IO/Read.inclusive_mean=4ms'
    judge 0 'tree/IO/*.inclusive_max=5ms'
    judge 0 'unit_threads/Game.busy_max=5ms'
    judge 0 'group_counters/IO/Files.max=1'
    judge 1 'group_counters/IO/Pool.max=1M' # which is a level, and no sum over a frame
}

test_without_frames_the_limit_is_per_second() {
    load | act_without_frames
    judge 1 'group/IO/Read.inclusive_mean=50ms'
    judge 1 'group_counters/IO/Files.max=50'
}

run_tests
