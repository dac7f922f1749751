#!/bin/bash
# A process and its descendants as one target.
# shellcheck source=tests/source/tree.sh
. "$SOURCE_DIR/tests/source/tree.sh"

expect_function() {
    expect_figure ".sets.Functions.$1 | [.bytes // 0, .blocks // 0]" "[$2,$3]"
}

test_shared_pages_and_inherited_blocks_count_once() {
    need pgrep
    start_server 6
    wait_until total_is_the_kernels "$probe"
    expect_rows_to_add_up
    expect_function load_settings $((8 * MIB)) 2048
    expect_function keep_buffer $((6 * MIB)) 6
    expect_figure '.sets.Functions.load_settings.allocations' 2048
    expect_between "$(figure .default.Mappings.bytes)" $((16 * MIB - 16384)) $((16 * MIB + 16384)) Mappings
    expect_between "$(figure .default.FMallocUnused.bytes)" 0 "$MIB" FMallocUnused
    expect_between "$(figure .default.Untracked.bytes)" 0 $((MIB / 2)) Untracked
    expect_figure '[.pid, .program, .warnings]' "[$probe,\"prefork\",[]]"
}

test_two_hundred_small_shares_are_not_rounded_away() {
    need pgrep
    start_probe env LD_PRELOAD="$LIBRARY" bash -c 'for i in {1..200}; do cat <&0 & done; echo $$; wait'
    wait_until has_members 201
    wait_until total_is_the_kernels "$probe"
    expect_rows_to_add_up
}

has_members() {
    look_at_tree && [ "$(figure '.processes | length')" = "$1" ]
}

test_each_member_is_listed_by_its_present_title() {
    start_server 2
    look_at_tree
    expect_figure '[.processes[].title]' '["prefork 2","prefork: worker 1","prefork: worker 2"]'
    expect_figure '.processes[1] | keys_unsorted' '["pid","ppid","user","title","tracked","rss","pss","private","heap"]'
    expect_figure '.processes[1] | [.ppid, .user, .tracked]' "[$probe,\"$(id -un)\",true]"
    expect_figure '.processes[1] | .private > 1048576 and .private < .pss and .pss < .rss / 2' true
    local heap
    heap=$(llmtop dump --json "$(figure '.processes[1].pid')" | jq .default.Heap.bytes)
    expect_figure '.processes[1].heap' "$heap"
    expect_match "$(llmtop exec --tree "$probe" 'stat llmprocesses')" 'prefork: worker 2 +[0-9]+ '
}

test_blocks_count_while_any_member_holds_them() {
    start_server 3
    tell_probe drop
    look_at_tree
    expect_function load_settings $((8 * MIB)) 2048
    expect_rows_to_add_up
    tell_probe forget
    look_at_tree
    expect_function load_settings 0 0
    expect_figure .sets.Functions.load_settings.allocations 2048
}

test_stacks_are_merged() {
    LLM_OPTIONS='-LLMSTACKS=*' start_server 3
    expect_status 0 llmtop stacks --tree "$probe"
    expect_equal "$(grep -c keep_buffer out)" 1 "stacks of keep_buffer"
    expect_match "$(cat out)" ";keep_buffer $((3 * MIB))$"
    expect_match "$(cat out)" ";load_settings $((8 * MIB))$"
}

test_a_member_without_the_tracker_is_in_the_total_and_in_a_warning() {
    need pgrep
    start_server 2
    tell_probe exec
    wait_until has_untracked
    wait_until total_is_the_kernels "$probe"
    expect_rows_to_add_up
    expect_function keep_buffer "$MIB" 1
    expect_match "$(figure '.warnings[]')" '^process [0-9]+ \(cat\) is not tracked'
    expect_status 2 llmtop check --tree "$probe" --budget Heap=10M
    expect_status 0 llmtop check --tree "$probe" --budget platform:Total=100M
}

has_untracked() {
    look_at_tree && [ "$(figure '[.processes[] | select(.tracked | not).title]')" = '["cat"]' ]
}

test_a_member_that_we_may_not_read_is_left_out_and_fails_a_gate() {
    need setpriv
    [ $EUID = 0 ] || skip "only root can start a process of another user"
    local without_privileges=(setpriv --bounding-set=-all --inh-caps=-all)
    start_probe bash -c "setpriv --reuid 65534 --clear-groups --regid 65534 sh -c 'echo ready >&2; exec cat' <&0 2>ready &
        exec ${without_privileges[*]} sh -c 'echo \$\$; exec cat'"
    wait_until test -s ready
    "${without_privileges[@]}" llmtop dump --json --tree "$probe" >dump.json
    expect_figure '[.processes[] | [.user, .pss != null]]' '[["root",true],["nobody",false]]'
    expect_figure '.platform.Total.bytes == .processes[0].pss' true
    expect_match "$(figure '.warnings[]')" 'is left out, as you may not look into it; run llmtop as root'
    expect_status 2 "${without_privileges[@]}" llmtop check --tree "$probe" --budget platform:Total=1G
}

test_a_tree_with_no_tracker_has_its_platform_rows() {
    need pgrep
    start_probe "$PREFORK" 4
    wait_until total_is_the_kernels "$probe"
    expect_figure '[.default.Heap.bytes, .processes[].heap] | unique' '[null]'
    expect_between "$(figure .platform.FMalloc.bytes)" $((8 * MIB)) $((13 * MIB)) FMalloc
    expect_figure '.platform | .Total.bytes - .TrackedTotal.bytes - .Untracked.bytes' 0
}

test_a_budget_holds_for_the_sum_and_knows_what_it_missed() {
    start_server 4
    expect_status 0 llmtop check --tree "$probe" --budget Heap=13M --budget Functions:keep_buffer=5M
    expect_status 1 llmtop check --tree "$probe" --budget Heap=11M
    expect_status 1 llmtop check --tree "$probe" --budget platform:Total=20M
    tell_probe spike
    expect_status 2 llmtop check --tree "$probe" --budget Heap=20M
    expect_match "$(cat out err)" 'peaks between two readings'
    expect_status 2 llmtop check --tree "$probe" --budget Functions:xmalloc=6M
    expect_status 0 llmtop check --tree "$probe" --budget Heap=29M
}

has_recorded() {
    llmtop dump --json tree.llm >dump.json 2>/dev/null && jq -e "$1" dump.json >/dev/null
}

start_recording() {
    llmtop record --tree "$probe" -o tree.llm --interval 100ms 8>&- 9<&- &
    recorder=$!
    on_exit "kill $recorder"
    wait_until has_recorded .processes
}

test_workers_that_come_and_go_keep_their_calls_and_make_no_new_rows() {
    need python3
    local round worker
    start_server 3
    start_recording
    for round in 1 2 3 4; do
        tell_probe replace
        worker=$(llmtop dump --json --tree "$probe" | jq '.processes[] | select(.title == "prefork: worker 1").pid')
        wait_until has_recorded "any(.processes[]; .pid == $worker and .heap > 9000000) and (.processes | length) == 4"
        expect_figure '.sets.Functions.keep_buffer | [.bytes, .allocations]' "[$((3 * MIB)),$((3 + round))]"
    done
    expect_match "$(figure .sheets.processes.lead)" '^Crashed or killed so far: 4, most recently [0-9]+ \(prefork: worker 1\)'
    llmtop prometheus --tree "$probe" >metrics
    expect_equal "$(grep -o 'pid="[0-9]*"' metrics | sort -u)" "pid=\"$probe\""
    stop_probe
    wait "$recorder"
    expect_status 0 llmtop csv tree.llm --interval 100ms -o csv
    expect_between "$(python3 -c 'import csv, glob
rows = csv.DictReader(open(glob.glob("csv/LLMStats*")[0]))
print(len({row["row"] for row in rows if row["sheet"] == "processes"}))')" 4 5 "series of members"
    expect_status 0 llmtop report tree.llm -o report.html
    expect_match "$(cat report.html)" 'prefork: worker 2'
    look_at_tree tree.llm@peak
    expect_figure .sets.Functions.load_settings.bytes $((8 * MIB))
}

test_what_a_process_allocates_as_it_starts_is_no_trend() {
    local trends='[.sheets.processes.rows[].values.trend]' began=${EPOCHREALTIME/[.,]/}
    start_server 2
    tell_probe nothing
    ((${EPOCHREALTIME/[.,]/} - began < 1000000)) || skip "the server took more than a second to start"
    start_recording
    wait_until has_recorded "$trends | all(. != null)"
    expect_figure "$trends | map(. < 1024) | all" true
}

test_at_its_peak_a_tree_lists_the_processes_of_that_moment() {
    start_server 3
    start_recording
    tell_probe exec
    wait_until has_recorded 'any(.processes[]; .title == "cat")'
    stop_probe
    wait "$recorder"
    expect_match "$(llmtop exec tree.llm 'seek peak' 'stat llmprocesses')" 'prefork: worker 1'
}

test_orphans_stay_and_what_they_inherited_still_counts_once() {
    start_server 3
    start_recording
    tell_probe leave
    wait_until has_recorded "all(.processes[]; .pid != $probe) and .state == \"live\""
    expect_function load_settings $((8 * MIB)) 2048
    expect_figure '[.pid, .program]' "[$probe,\"prefork\"]"
    exec 8>&-
    wait "$recorder"
    wait_until has_recorded '.state == "exited"'
}

test_a_process_that_has_ended_is_opened_alone() {
    start_server 1
    kill -KILL "$probe"
    wait "$probe_job" 2>/dev/null || true
    look_at_tree
    expect_figure '[.state, .processes]' '["dead",null]'
    expect_status 2 llmtop dump --json --tree 2147483647
    expect_match "$(cat err)" 'there is no process 2147483647'
}

run_tests
