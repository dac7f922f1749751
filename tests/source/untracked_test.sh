#!/bin/bash
# Live processes without the tracker.
# shellcheck source=tests/segment/lib.sh
. "$SOURCE_DIR/tests/segment/lib.sh"

readonly REMEDY="is not tracked; start it with 'llmtop run -- PROGRAM'"

test_proc_alone_gives_the_platform_view_and_leaves_the_rest_unavailable() {
    start_probe "$RSS_GAP"
    look
    expect_figure '[.pid, .program, .state]' "[$probe,\"rss_gap\",\"live\"]"
    expect_near .platform.FMalloc.bytes 96
    expect_near .platform.MMIO.bytes 30
    expect_near .platform.ThreadStack.bytes 16
    expect_near .platform.ProgramSize.bytes 11
    expect_near .platform.Untracked.bytes 40
    expect_figure .platform.Total.bytes "$(rss_of_probe)"
    expect_figure '.platform | .Total.bytes - .Untracked.bytes - ([.[] | select(.kind == "resident").bytes] | add)' 0
    expect_figure '[.default["Heap", "FMallocUnused", "Mappings"].bytes, .overhead.Total.bytes, .frames] | unique' '[null]'
    expect_figure '[.platform.FMalloc.estimate, .losses, .sets]' '[true,{},{}]'
    expect_match "$(figure '.warnings[0]')" "^process $probe $REMEDY"
    expect_between "$(figure '.started | sub("\\.[0-9]+"; "") | now - fromdate | round')" 0 $((SECONDS + 2)) age
}

test_memory_that_the_kernel_merged_with_a_bss_stays_untracked() {
    grep -qx 2 /proc/sys/kernel/randomize_va_space || skip "the heap lies directly above the bss here"
    start_probe "$FATES" merged_with_bss
    look
    expect_near .platform.Untracked.bytes 8
    expect_between "$(figure .platform.ProgramSize.bytes)" $((4 * MIB)) $((8 * MIB)) ProgramSize
}

test_node_keeps_its_stacks_and_images_apart_from_its_heap() {
    need node python3
    start_probe node --expose-gc --single-threaded-gc "$SAMPLE_PROBES/work.js"
    expect_stacks_and_images
    expect_between "$(figure .platform.Untracked.bytes)" $(($(cat arenas) * 9 / 10)) "$(rss_of_probe)" Untracked
}

test_exec_and_csv_show_it_and_a_tag_set_gets_the_remedy() {
    start_probe "$RSS_GAP"
    expect_status 0 llmtop exec "$probe" 'stat llmplatform' 'stat llm'
    expect_match "$(cat out)" '^Total [0-9.]+ = Tracked [0-9.]+ \+ Untracked (39|40|41)\.'
    expect_match "$(cat out)" 'MMIO +30\.'
    expect_match "$(cat out)" 'FMallocUnused +n/a'
    expect_match "$(cat out)" "^! process $probe $REMEDY"
    expect_status 2 llmtop exec "$probe" 'tagset Assets on'
    expect_match "$(cat err)" "$REMEDY"

    llmtop csv "$probe" -o - --count 1 >long.csv
    expect_match "$(cat long.csv)" ",platform,Total,$(rss_of_probe),"
    expect_match "$(cat long.csv)" ',default,Heap,,,$'
    llmtop csv "$probe" -o files --count 1
    expect_match "$(cat files/LLMPlatform_*)" ',30\.[0-9]{2},'
    expect_no_match "$(cat files/LLM_*)" '(^|,)0\.00'
}

test_the_console_opens_on_the_platform_view() {
    start_probe "$RSS_GAP"
    open_console "$probe" '\[3:Platform\]'
    see 'ThreadStack +16\.'
    see "$REMEDY"
    stop_probe
    see EXITED
}

has_a_moment() {
    llmtop dump --json "$1" &>/dev/null
}

# start_recording: of the probe, into probe.llm. It returns when the first moment is there.
start_recording() {
    llmtop record "$probe" -o probe.llm --interval 0.05 8>&- &
    recorder=$!
    wait_until has_a_moment probe.llm
}

test_a_recording_ends_with_the_process_and_keeps_its_last_figures() {
    start_probe "$RSS_GAP"
    start_recording
    stop_probe
    wait "$recorder"
    look_at probe.llm
    expect_figure '[.state, .frames, .default.Heap.bytes]' '["exited",null,null]'
    expect_near .platform.MMIO.peak 30
    expect_match "$(figure .warnings)" 'has ended'
}

recording_has() {
    llmtop dump --json probe.llm | jq -e "$1" >/dev/null
}

test_a_tracker_that_starts_later_takes_over() {
    start_probe "$FATES" late
    look
    expect_match "$(figure .warnings)" 'start it with -LLM'
    start_recording
    tell_probe start
    wait_until recording_has ".default.Late.bytes == $MIB and any(.sets.Functions[]?; .bytes == $MIB)"
    stop_probe
    wait "$recorder"
}

test_a_kernel_thread_is_refused() {
    grep -qs '^Name:.kthreadd' /proc/2/status || skip "no kernel thread is in sight"
    expect_status 2 llmtop dump --json 2
    expect_match "$(cat err)" 'is a kernel thread'
}

test_a_process_that_may_not_be_inspected_is_refused() {
    without_privileges true || skip "root cannot drop its capabilities here"
    start_probe "$FATES" secretive
    expect_status 2 without_privileges llmtop dump --json "$probe"
    expect_match "$(cat err)" 'you may not look into it; run llmtop as its user or as root'
}

# The lowest limit on the way up from this process's cgroup, where the hierarchy is mounted in the usual place.
own_cgroup_limit() {
    local path root=/sys/fs/cgroup/memory file=memory.limit_in_bytes
    path=$(sed -En 's/^[0-9]+:([^:]*,)?memory(,[^:]*)?://p' /proc/self/cgroup)
    [ -n "$path" ] || root=/sys/fs/cgroup file=memory.max path=$(sed -n 's/^0:://p' /proc/self/cgroup)
    while :; do
        cat "$root$path/$file" 2>/dev/null || true
        sed -n 's/^hierarchical_memory_limit //p' "$root$path/memory.stat" 2>/dev/null || true
        [ -n "$path" ] || break
        path=${path%/*}
    done | jq -nR '[inputs | tonumber? | select(. < 1e15)] | min'
}

test_swap_and_the_cgroup_limit_are_what_this_machine_says() {
    start_probe "$FATES" killed
    look
    expect_figure .platform.CgroupLimit.bytes "$(own_cgroup_limit)"
    expect_figure .platform.Swap.bytes "$(awk '/^VmSwap:/ { printf "%.0f", $2 * 1024 }' "/proc/$probe/status")"
    expect_figure '.platform | .OSAvailable.bytes > 0 and .OSAvailable.bytes <= (.CgroupLimit.bytes // infinite)' true
}

run_tests
