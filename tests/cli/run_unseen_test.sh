#!/bin/bash
# llmtop run knows of the descendants that ran without the tracker, and takes no other for one.
# shellcheck disable=SC2016 # scripts for inner shells are in single quotes

# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"

readonly LARGE="hold Audio $((64 << 20))"

run() {
    llmtop run --headless "$@"
}

# expect_told_of REASON WORD...: while that command runs as a descendant, and only once.
expect_told_of() {
    start_job llmtop run --headless sh -c '"$@"; exit 0' sh "${@:2}" "$LARGE" 'announce pid' 'await go'
    wait_until grep -q "($(announced pid)) reached .* MiB without the tracker: $1" job.err
    touch go
    finish_job 0
    expect_equal "$(wc -l <job.err)" 1 "lines in '$(cat job.err)'"
    rm pid go
}

test_a_large_descendant_without_the_tracker_is_named_with_the_cause() {
    plain_actor static -static
    plain_actor dynamic
    expect_told_of "'.*/static' is statically linked" ./static
    expect_told_of "its environment lacks LD_PRELOAD" env -i ./dynamic
    expect_told_of "its environment lacks LD_PRELOAD" env -u LD_PRELOAD ./dynamic
    expect_told_of "-NOLLM" env LLM_OPTIONS=-NOLLM ./dynamic
    expect_told_of "it belongs to another 'llmtop run'" llmtop run --headless ./dynamic
}

# llmtop is stopped for the whole life of the process.
test_a_large_descendant_that_nobody_saw_is_proved_by_its_peak() {
    plain_actor static -static
    expect_status 0 run sh -c 'kill -STOP $PPID; ./static "$0"; kill -CONT $PPID' "$LARGE"
    expect_said "a process reached 6[0-9]\.[0-9]+ MiB and ended unseen"
}

test_a_large_descendant_without_room_for_a_segment_is_told_of() {
    expect_status 0 run sh -c '(ulimit -f 1; actor "$0" 2>/dev/null); exit 0' "$LARGE"
    expect_said "reached .* MiB.* room"
}

test_a_budget_that_an_unseen_descendant_could_have_broken_gives_2() {
    plain_actor static -static
    expect_status 2 run --budget Heap=10M sh -c './static "$0"; exit 0' "$LARGE"
    expect_match "$(cat err)" "reached .* MiB.*static"
    expect_status 0 run --budget Heap=100M sh -c './static "$0"; exit 0' "$LARGE"
    expect_status 0 run --budget Heap=10M sh -c 'actor "map 67108864" fork; exit 0'
}

test_so_does_one_whose_file_its_parent_has_open() {
    plain_actor static -static
    expect_status 2 run --budget Heap=256K sh -c './static "hold Audio 1048576" 3<./static; exit 0'
}

# Some of these runs catch the program before it has grown.
test_a_glimpse_of_a_brief_program_does_not_bound_it() {
    plain_actor static -static
    for _ in {1..40}; do
        expect_status 2 run --budget Heap=1M sh -c './static "hold Audio 2097152"; exit 0'
    done
}

test_a_program_that_is_started_through_its_loader_is_tracked() {
    plain_actor dynamic
    local loader
    loader=$(readelf --program-headers dynamic | sed -n 's/.*interpreter: \(.*\)]/\1/p')
    expect_status 0 run --budget Heap=10M sh -c '"$0" ./dynamic "map 67108864"; exit 0' "$loader"
    expect_status 124 run --budget Heap=10M "$loader" ./dynamic "$LARGE"
}

test_an_untracked_daemon_could_break_any_budget() {
    plain_actor static -static
    on_exit 'touch go'
    expect_status 2 run --budget Heap=1G sh -c './static "announce pid" "await go" & until test -s pid; do :; done'
    expect_match "$(cat err)" "static \($(cat pid)\) lives on without the tracker"
    touch go
    wait_until has_ended "$(cat pid)"
}

test_tracked_and_small_descendants_are_not_told_of() {
    plain_actor static -static
    expect_status 0 run sh -c 'actor "$0" fork; ./static; env -i /bin/true; sleep 9 & kill $!; wait' "$LARGE"
    expect_no_match "$(cat err)" reached
}

test_a_child_from_before_the_run_is_no_descendant() {
    plain_actor static -static
    mkfifo output
    expect_status 0 bash -c './static "$0" "announce pid" "await go" >output &
        exec 3<output; until test -s pid; do :; done
        exec llmtop run --headless sh -c "touch go; cat <&3; while test -e /proc/$!; do :; done"' "$LARGE"
    expect_equal "$(cat err)" ""
}

run_tests
