#!/bin/bash
# A scan's result reaches every output, and nothing that the program's memory holds does.
# shellcheck disable=SC2154 # start_probe sets $probe
# shellcheck source=tests/scan/common.sh
source "$SOURCE_DIR/tests/scan/common.sh"

test_the_plain_output_leads_with_the_answer() {
    start_tracked
    expect_status 0 llmtop scan "$probe"
    expect_match "$(head -n 1 out)" '^1\.95 KiB in 2 blocks is unreachable'
    expect_match "$(cat out)" "^ +1\.95 KiB +2 +on_error  $LEAK_LINE\$"
    expect_match "$(cat out)" '^ +from serve  lost_and_kept\.c:[0-9]+$'
    expect_match "$(cat out)" '^ +2\.93 KiB +3 +history  global, from remember$'
    expect_80_columns "$(cat out)"
}

test_json_has_functions_lines_stacks_holders_and_paths() {
    start_tracked
    llmtop scan "$probe" --json >scan.json
    expect_equal "$(jq -c '[.format, .pid, .pause_ms > 0, .unreachable.bytes, .unreachable.blocks]' scan.json)" "[1,$probe,true,2000,2]"
    expect_equal "$(jq -c '.unreachable.functions.on_error | [.bytes, .line, [.stacks[0].callers[].function]]' scan.json)" \
        "[2000,\"$LEAK_LINE\",[\"serve\",\"main\"]]"
    expect_equal "$(jq -c '.possibly_unreachable | [.bytes, .functions]' scan.json)" '[0,{}]'
    expect_equal "$(jq -c '.holders.history | [.bytes, .blocks, .kind, .holds.remember.bytes]' scan.json)" '[3000,3,"global",3000]'
    expect_equal "$(jq -r .reachable.functions.remember.path scan.json)" 'history > remember'
    expect_equal "$(jq -c '.unused | keys' scan.json)" '["headers","pinned","pinned_by","releasable"]'
}

test_wrappers_and_rules_apply() {
    start_tracked
    echo 'function on_error = Errors' >rules
    expect_equal "$(llmtop scan "$probe" --json --alloc-fn on_error | jq -c '.unreachable.functions | keys')" '["serve"]'
    expect_equal "$(llmtop scan "$probe" --json --rules rules | jq -c '.unreachable.tags | map_values(.bytes)')" '{"Errors":2000}'
    expect_status 1 llmtop check "$probe" --scan --rules rules --budget scan:UnreachableByTag/Errors=1999
}

test_finding_nothing_is_never_called_no_leaks() {
    start_probe lost_and_kept
    expect_status 0 llmtop scan "$probe"
    expect_match "$(head -n 1 out)" '^No block was found unreachable, though a stale pointer can hide one'
    expect_no_match "$(cat out)" '[Nn]o leaks?'
}

test_an_untracked_process_has_holders_and_no_functions() {
    start_untracked
    llmtop scan "$probe" --json -o scan.llm >live.json
    expect_equal "$(jq -c '[.unreachable.blocks, .unreachable.functions, .holders.history.blocks]' live.json)" '[2,null,3]'
    expect_match "$(llmtop scan "$probe")" "llmtop attach $probe"
    stop_probe
    expect_equal "$(llmtop scan scan.llm --json | jq -c 'del(.pause_ms, .duration_ms)')" "$(jq -c 'del(.pause_ms, .duration_ms)' live.json)"
    expect_match "$(llmtop exec scan.llm 'stat llmholders')" '^. history +2\.9[0-9] KiB +3 +global'
    llmtop report scan.llm -o scan.html
    expect_match "$(cat scan.html)" '"history"'
    expect_status 1 llmtop check scan.llm --budget scan:Unreachable=0
    expect_status 2 llmtop check scan.llm --budget scan:Unreachable/on_error=0
}

test_an_untracked_process_lists_its_mappings_and_offers_more() {
    start_untracked
    expect_status 0 llmtop exec "$probe" 'stat llmmappings' "unfold [heap]"
    expect_match "$(cat out)" "^ +0x$(sed -n 's/^0*\([0-9a-f]*\)-.*\[heap\]$/\1/p' "/proc/$probe/maps") .* rw-p"
    expect_match "$(cat out)" "^. lost_and_kept +[0-9.]+ KiB +$(grep -c '/lost_and_kept$' "/proc/$probe/maps") "
    expect_match "$(cat out)" "^! .*'attach'.*'scan'"
}

test_a_scan_happens_only_when_asked_for() {
    start_tracked
    expect_equal "$(llmtop dump --json "$probe" | jq .sheets.scan)" null
    expect_equal "$(llmtop dump --json --scan "$probe" | jq .sheets.scan.rows.Unreachable.values.bytes)" 2000
    expect_status 2 llmtop exec "$probe" 'stat llmleaks'
    expect_match "$(cat err)" "no scan is known.*'scan' makes one"
    llmtop record "$probe" -o plain.llm --count 1
    expect_status 2 llmtop scan plain.llm
    expect_match "$(cat err)" 'holds no scan'
    expect_status 2 llmtop dump --json --scan plain.llm
    expect_match "$(cat err)" 'a scan needs a running process, and this is a recording'
}

test_exec_waits_for_the_scan_and_has_every_view() {
    start_tracked
    expect_status 0 llmtop exec "$probe" scan 'stat none' 'stat llmleaks' 'stat llmholders' 'stat llmholders remem*' 'stat llmtypes' 'stat llmunused'
    expect_match "$(cat out)" "^ +. on_error +1\.95 KiB +2 .*$LEAK_LINE"
    expect_match "$(cat out)" '^. history +2\.93 KiB +3 +global +lost_and_kept'
    expect_match "$(cat out)" '^remember has 2\.93 KiB reachable, as through: history > remember$'
    expect_match "$(cat out)" '^A path is a hint'
    expect_match "$(cat out)" '^No block is an object of a C\+\+ class'
    expect_match "$(cat out)" 'Releasable .*malloc_trim'
}

test_two_scans_show_the_holder_that_grew() {
    start_tracked
    llmtop scan "$probe" -o before.llm >/dev/null
    tell_each keep keep lose
    expect_status 0 llmtop scan "$probe" --since before.llm -o after.llm
    expect_match "$(sed -n 2p out)" '^history has grown most, by 1\.95 KiB in '
    expect_match "$(cat out)" '^ +2\.93 KiB +3 +\+1000 B +on_error'
    expect_80_columns "$(cat out)"
    expect_equal "$(llmtop scan after.llm --json | jq -c '[.holders.history.change, .unreachable.change]')" '[2000,1000]'
    expect_match "$(llmtop diff before.llm after.llm --group scan)" 'Holders/history'
    expect_match "$(llmtop scan "$probe" --again 1ms)" '^No holder or class has grown'
}

test_budgets_hold_the_result() {
    start_tracked
    expect_status 2 llmtop check "$probe" --budget scan:Unreachable=0
    expect_match "$(cat err)" 'a process was not scanned; give --scan'
    expect_status 1 llmtop check "$probe" --scan --budget scan:Unreachable=1999
    expect_status 0 llmtop check "$probe" --scan --budget scan:Unreachable=2000 --budget scan:PossiblyUnreachable=0 \
        --budget scan:Holders/history=3000 --budget scan:Unreachable/remember=0 --budget 'scan:Unused/*=1G'
    expect_status 1 llmtop check "$probe" --scan --budget scan:Holders/history=2999
    expect_status 1 llmtop check "$probe" --scan --budget scan:Unreachable/on_error=0
    expect_status 2 llmtop check "$probe" --scan --budget scan:Holders/histroy=1G

    llmtop record "$probe" --scan --count 1 -o scanned.llm
    llmtop record "$probe" --count 1 -o plain.llm
    expect_status 0 llmtop check scanned.llm --budget scan:Unreachable=2000
    expect_status 2 llmtop check scanned.llm plain.llm --budget scan:Unreachable=2000
}

test_a_scan_that_cannot_list_older_blocks_says_so_and_passes_no_budget() {
    need_library libjemalloc.so.2
    start_probe env LD_PRELOAD=libjemalloc.so.2 lost_and_kept
    tell_each lose lose
    llmtop attach "$probe" --headless
    expect_status 0 llmtop scan "$probe" -o scan.llm
    expect_match "$(cat out)" '^Blocks from before the tracking were not scanned'
    expect_equal "$(llmtop scan scan.llm --json | jq .omits_earlier)" true
    expect_status 2 llmtop check scan.llm --budget scan:Unreachable=0
    expect_match "$(cat out err)" 'older blocks were not scanned'
}

test_under_glibc_older_blocks_are_scanned_and_may_be_any_function_s() {
    start_untracked
    llmtop attach "$probe" --headless --stacks '*'
    tell_probe lose
    llmtop scan "$probe" --json -o scan.llm >scan.json
    expect_equal "$(jq -c '[.omits_earlier, .unreachable.blocks, .unreachable.functions.on_error.bytes]' scan.json)" '[null,3,1000]'
    expect_status 1 llmtop check scan.llm --budget scan:Unreachable/on_error=999
    expect_status 2 llmtop check scan.llm --budget scan:Unreachable/on_error=2000
    expect_status 0 llmtop check scan.llm --budget scan:Unreachable/on_error=3000
}

test_a_leak_through_a_wrapper_passes_no_budget_of_its_caller_unseen() {
    start_probe llmtop run --headless --stacks '*' -- lost_and_kept
    llmtop exec "$probe" 'stacks off'
    local i
    for ((i = 0; i < 40; i++)); do
        tell_probe lose
    done
    expect_status 0 llmtop scan "$probe" -o scan.llm
    expect_match "$(cat out)" ' xmalloc \(callers unknown\)'
    expect_match "$(tail -n 1 out)" "llmtop exec $probe 'stacks \*'"
    expect_status 2 llmtop check scan.llm --budget scan:Unreachable/on_error=39000
    expect_match "$(cat out err)" 'some blocks have no known function'
    expect_status 0 llmtop check scan.llm --budget scan:Unreachable/on_error=40000
}

test_a_process_in_a_container() {
    unshare --pid --fork --mount-proc true 2>/dev/null || skip "cannot make a PID namespace"
    mkdir private
    # shellcheck disable=SC2016 # for the inner shell
    start_probe unshare --pid --fork --mount-proc sh -c 'mount -t tmpfs none private && cp "$(command -v lost_and_kept)" private/app && exec private/app'
    tell_each lose keep keep
    local outer
    outer=$(tr -d ' ' <"/proc/$probe_job/task/$probe_job/children")
    expect_equal "$(llmtop scan "$outer" --json | jq -c '[.pid, .unreachable.blocks, .holders.history.blocks]')" "[$outer,1,2]"
}

# write_every_output: into the folder "outputs".
write_every_output() {
    mkdir -p outputs
    {
        llmtop scan "$probe" -o outputs/scan.llm
        llmtop scan "$probe" --json --since outputs/scan.llm
        llmtop dump --json --scan "$probe"
        llmtop exec "$probe" 'stats.MaxPerGroup 0' scan 'stat llmleaks' 'stat llmholders' 'stat llmtypes' 'stat llmunused' 'unfold all'
        llmtop check --scan --all --json "$probe" --budget 'scan:*=1T' --junit outputs/junit.xml
        llmtop report --scan "$probe" -o outputs/report.html
        llmtop csv outputs/scan.llm -o outputs --format long
        llmtop dump --json outputs/scan.llm
    } >outputs/text 2>&1
    expect_match "$(cat outputs/text)" history
}

# Without this the tests below could pass for want of a secret.
expect_the_heap_to_hold_the_secret() {
    local start
    start=$(sed -n 's/-.*\[heap\]$//p' "/proc/$probe/maps")
    dd if="/proc/$probe/mem" bs=4096 skip=$((16#$start / 4096)) count=16 of=heap status=none
    grep -qa hunter2hunter2 heap
}

test_no_secret_of_an_untracked_program_reaches_an_output() {
    start_untracked
    expect_the_heap_to_hold_the_secret
    write_every_output
    expect_no_secret
}

test_no_secret_of_a_tracked_program_reaches_an_output() {
    start_tracked
    write_every_output
    expect_no_secret
}

run_tests
