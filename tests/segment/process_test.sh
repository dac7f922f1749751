#!/bin/bash
# The reader on real processes.
# shellcheck source=tests/segment/lib.sh
. "$SOURCE_DIR/tests/segment/lib.sh"

# kill_probe: sends the line after which the probe kills itself.
kill_probe() {
    echo >&8
    wait "$probe_job" 2>/dev/null || expect_equal $? 137 status
}

test_rss_forty_times_the_heap_is_explained_row_by_row() {
    start_probe env LD_PRELOAD="$LIBRARY" "$RSS_GAP"
    look
    expect_near .default.Untagged.bytes 4.8
    expect_near .default.FMallocUnused.bytes 91
    expect_near .platform.FMalloc.bytes 96
    expect_near .platform.Untagged.bytes 40
    expect_figure .platform.Untagged.reserved $((1024 * MIB))
    expect_near .platform.MMIO.bytes 30
    expect_near .platform.ThreadStack.bytes 16
    expect_near .platform.ProgramSize.bytes 11
    expect_figure .platform.Total.bytes "$(rss_of_probe)"
    expect_figure .warnings '[]'
    expect_explained
}

test_a_killed_process_that_nobody_watched_has_exact_tags_and_no_owners_of_its_rss() {
    start_probe "$FATES" killed -LLM
    kill_probe
    look
    expect_figure .state dead
    expect_tag Steady 20000000 2000
    expect_tag Culprit $((80 * MIB)) 10
    expect_figure '[.default.FMallocUnused.bytes, .platform.FMalloc.bytes]' '[null,null]'
    expect_match "$(figure .warnings)" 'not measured'
}

test_a_process_that_run_never_measured_is_not_told_to_use_run() {
    start_probe env LLM_RUN=abc "$FATES" killed
    kill_probe
    look
    expect_match "$(figure .warnings)" 'not measured: the process was gone before'
    expect_no_match "$(figure .warnings)" 'llmtop run'
}

test_a_killed_process_keeps_what_a_reader_measured() {
    local before
    start_probe "$FATES" killed -LLM
    look
    before=$(figure .platform.ProgramSize.bytes)
    kill_probe
    look
    expect_between "$(figure .platform.ProgramSize.peak)" "$before" $((2 * before))
    expect_figure '.platform.Total | .bytes == null or (.estimate and .bytes + .error > 100e6)' true
}

test_a_process_whose_main_thread_ended_is_live_and_its_arena_is_fmalloc() {
    start_probe "$FATES" leaderless -LLM
    wait_until has_status '^State:.Z'
    look
    expect_figure .state live
    expect_near .platform.FMalloc.bytes 100
    expect_explained
}

test_a_process_with_another_folder_is_found_through_its_maps() {
    start_probe env LLM_DIR="$PWD/else where" "$FATES" killed -LLM
    look
    expect_tag Steady 20000000 2000
}

test_a_process_in_another_pid_namespace_is_found_by_its_outer_pid() {
    local contain=(unshare --user --map-root-user --pid --fork --mount-proc) outer
    "${contain[@]}" true || skip "namespaces cannot be made here"
    start_probe "${contain[@]}" "$FATES" killed -LLM
    expect_equal "$probe" 1 "the inner PID"
    outer=$(grep -ls "^PPid:.$probe_job$" /proc/[0-9]*/status | cut -d/ -f3) || true
    look_at "$LLM_DIR"/1-*.llmseg
    expect_figure '[.state, .platform.Total.bytes > 19e6]' '["live",true]'
    look_at "$outer"
    expect_figure .pid "$outer"
    expect_near .platform.FMalloc.bytes 19.2
}

test_a_forked_child_that_has_neither_allocated_nor_waited_points_to_its_parent() {
    start_probe "$FATES" idle_child -LLM
    expect_status 2 look
    expect_match "$(cat err)" "forked from process $probe_job and has hardly allocated"
}

test_a_process_that_may_not_be_inspected_still_has_its_total() {
    without_privileges true || skip "root cannot drop its capabilities here"
    start_probe "$FATES" secretive -LLM
    without_privileges llmtop dump --json "$probe" >dump.json
    expect_between "$(figure .platform.Total.bytes)" $((8 * MIB)) $((16 * MIB)) Total
    expect_figure '[.platform.FMalloc.bytes, .default.Total.bytes]' '[null,null]'
    expect_match "$(figure .warnings)" 'smaps cannot be read'
}

test_an_exec_behind_the_hooks_is_not_taken_for_a_death() {
    start_probe "$FATES" raw_exec -LLM
    echo >&8
    wait_until has_status '^Name:.cat'
    look_at "$LLM_DIR/$probe"-*.llmseg
    expect_figure .state exited
    expect_match "$(figure .warnings)" 'called exec'
}

# A released format stays readable, so this file is never made again.
test_a_dead_segment_of_version_1_opens_whole() {
    tar -xzf "$SOURCE_DIR/tests/segment/dead-v1.tar.gz"
    look_at dead-v1.llmseg
    expect_figure '[.state, .program, .allocator]' '["dead","fates","glibc"]'
    expect_figure '.warnings | map(select(contains("--symbols") | not))' '[]' # its modules are not here
    expect_tag World/Meshes $((3 * MIB + 1000)) 4
    expect_figure '.default["World/Meshes"].summary' Scene
    expect_figure '.sets.Assets["/Game/Hero"].bytes' $((3 * MIB + 1000))
    expect_figure '.sets | [.Modules.fates, .Threads.fates, .Sizes["512K-1M"] | .blocks]' '[4,4,3]'
    expect_figure '[.stacks_tag, .default.World.allocated]' "[\"World\",$((3 * MIB + 1000))]"
    expect_figure .platform_sets.Modules.fates.bytes $((4 * MIB))
    expect_figure '.platform.Terrain | [.bytes, .reserved]' "[$((4 * MIB)),$((16 * MIB))]"
    expect_figure '.platform["External/Terrain"].bytes' $((64 * MIB))
    expect_figure '[.marks[].name]' '["level loaded"]'
    expect_explained

    llmtop csv dead-v1.llmseg -o - --interval 0 >past.csv
    expect_match "$(cat past.csv)" ",default,World/Meshes,$((3 * MIB)),"
    expect_equal "$(grep -c ",platform,Terrain,$((4 * MIB))," past.csv)" 4 "moments from the mark to the end"
}

run_tests
