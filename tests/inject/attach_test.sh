#!/bin/bash
# What a process shows once the tracker has been attached to it.
# shellcheck source=tests/inject/lib.sh
. "$SOURCE_DIR/tests/inject/lib.sh"

readonly AS_GUEST=(setpriv --reuid 65534 --regid 65534 --clear-groups)

# expect_near FILTER BYTES SLACK
expect_near() {
    expect_between "$(figure "$1")" $(($2 - $3)) $(($2 + $3)) "$1"
}

expect_new_blocks() {
    tell_probe allocate
    look
    expect_figure '.sets.Functions.allocate_anew | [.bytes, .blocks]' '[3000000,1000]'
    expect_losses '{}'
}

test_older_memory_is_earlier_and_its_frees_are_no_loss() {
    local whole=$((20000 * 1008 + 10 * (2 * MIB + 4096)))
    start_probe older steps
    attach
    look
    expect_near '.default["(earlier)"].bytes' "$whole" 10000
    expect_figure '.default["(earlier)"] | [.estimate, .blocks]' '[true,null]'
    expect_near '.platform["(earlier)"].bytes' $((8 * MIB)) 200000
    expect_near .default.FMallocUnused.bytes 0 300000
    expect_figure .default.Untracked.bytes 0
    expect_figure '.sets.Functions["(earlier)"].bytes == .default["(earlier)"].bytes' true

    expect_new_blocks
    expect_near '.default["(earlier)"].bytes' $((whole / 2)) 10000
    expect_near '.default["(earlier)"].peak' "$whole" 10000
    tell_probe resize
    look
    expect_figure .sets.Functions.resize_one.bytes $((3 * MIB))
    expect_near '.default["(earlier)"].bytes' $((whole / 2 - 2 * MIB - 4096)) 10000
    expect_figure .warnings '[]'
    expect_match "$(llmtop list)" "^ *$probe "
    stop_probe
    expect_no_files
}

test_an_older_block_that_is_untouched_is_not_resident() {
    start_probe older untouched
    attach
    look
    expect_near '.default["(earlier)"].bytes' $((400 * MIB)) 100000
    expect_near '.default["(earlier)"].resident' 0 $((3 * MIB))
}

test_other_allocators() {
    local allocator
    for allocator in libjemalloc.so.2 libtcmalloc_minimal.so.4 "$MIMALLOC"; do
        need_library "$allocator"
        start_probe env LD_PRELOAD="$allocator" older steps
        attach
        look
        local before
        before=$(figure '.default["(earlier)"].bytes')
        expect_between "$before" $((39 * MIB)) $((70 * MIB)) "(earlier) on $allocator"
        expect_new_blocks
        expect_near '.default["(earlier)"].bytes' $((before - 20 * MIB)) $((2 * MIB))
        scan
        expect_equal "$(jq .unreachable.blocks scan.json)" 0 "lost blocks on $allocator"
        llmtop detach "$probe"
        attach
        tell_probe resize
        stop_probe
    done
}

test_however_the_program_is_linked() {
    local flags
    for flags in '-no-pie -fno-pie -Wl,-z,lazy' '-Wl,-z,now -fno-plt' "${WITH_TRACKER[*]} -Wl,--no-as-needed -lllm"; do
        # shellcheck disable=SC2086 # several words
        compile program ../inject/probes/older.c $flags -ldl
        start_probe ./program renewing
        attach
        expect_new_blocks
        stop_probe
    done
}

test_libraries_that_are_loaded_later_and_libc_itself_are_tracked() {
    start_probe older loading
    attach
    tell_probe load
    look
    expect_near .default.Untagged.bytes $((8 * MIB)) 20000
    expect_losses '{}'
}

test_a_child_is_tracked_with_its_own_earlier_blocks() {
    start_probe older forking
    attach
    tell_probe fork
    probe=$REPLY
    expect_new_blocks
    expect_near '.default["(earlier)"].bytes' $((10000 * 1008 + 5 * (2 * MIB + 4096))) 10000
}

test_a_child_of_a_detached_process_is_untracked_until_it_is_attached() {
    start_probe older forking
    attach
    llmtop detach "$probe"
    tell_probe fork
    probe=$REPLY
    expect_no_files
    attach
    expect_new_blocks
}

test_tree_takes_the_children_that_are_there() {
    start_probe older forking
    tell_probe fork
    local parent=$probe
    probe=$REPLY
    llmtop attach "$parent" --tree --headless >/dev/null
    # The child shares half of its parent's large blocks. Its frees have given it a copy of the small ones' pages.
    llmtop dump --json --tree "$parent" >dump.json
    expect_near '.default["(earlier)"].bytes' $((30000 * 1008 + 10 * (2 * MIB + 4096))) 600000
    expect_near .default.FMallocUnused.bytes $((10000 * 1008)) 600000
    expect_new_blocks
    llmtop dump --json --tree "$parent" >dump.json
    expect_figure '[.processes[].tracked]' '[true,true]'
    llmtop detach "$parent" --tree
    expect_no_files
}

test_detach_ends_the_tracking_and_attach_begins_anew() {
    start_probe older renewing
    attach
    expect_new_blocks
    attach
    expect_new_blocks
    llmtop detach "$probe"
    expect_no_files
    tell_probe allocate
    look
    expect_warning 'is not tracked'
    expect_status 2 llmtop detach "$probe"
    expect_match "$(cat err)" 'is not attached'

    attach
    look
    expect_near '.default["(earlier)"].bytes' 3008000 20000
    expect_new_blocks
    expect_near '.default["(earlier)"].bytes' 0 20000
}

test_a_killed_process_leaves_its_answer() {
    start_probe older renewing
    attach
    tell_probe allocate
    kill -KILL "$probe"
    wait "$probe_job" 2>/dev/null || true
    look
    expect_figure '[.state, .sets.Functions.allocate_anew.bytes]' '["dead",3000000]'
}

test_a_budget_is_not_passed_on_what_may_be_among_the_earlier_blocks() {
    start_probe older steps
    attach
    expect_new_blocks
    expect_status 2 llmtop check "$probe" --budget Functions:allocate_anew=10M
    expect_match "$(cat out err)" 'llmtop run'
    expect_status 1 llmtop check "$probe" --budget Functions:allocate_anew=1M
    expect_status 0 llmtop check "$probe" --budget Functions:allocate_anew=1G
}

test_a_process_that_locks_its_memory_gets_no_large_locked_mapping() {
    need_root
    start_probe older locked
    attach
    expect_new_blocks
    expect_between "$(status_of "$probe" VmLck)" 0 10000 "KiB that are locked"
}

# expect_refused COMMAND REGEX
expect_refused() {
    local options=()
    [ "$1" != attach ] || options=(--headless)
    expect_status 2 llmtop "$1" "$probe" "${options[@]}"
    expect_match "$(cat err)" "$2"
    tell_probe go on
    stop_probe
}

test_refusals_name_the_cause() {
    start_probe older strict
    expect_refused attach 'seccomp filter.*llmtop run'
    start_probe env LD_PRELOAD="$LIBRARY" older renewing
    expect_match "$(llmtop attach "$probe" --headless)" 'tracked since its start'
    expect_refused detach 'was started with the tracker'
    compile program ../inject/probes/older.c -static 2>/dev/null
    start_probe ./program renewing
    expect_refused attach 'does not use a shared, 64-bit glibc'
    compile program ../inject/probes/older.c -l:libjemalloc_pic.a -lstdc++ -lm -ldl
    start_probe ./program renewing
    expect_status 2 llmtop attach "$probe" --headless
    expect_no_match "$(cat "/proc/$probe/maps")" libllm
    expect_refused attach 'has a malloc inside its executable'
    expect_status 2 llmtop attach 12x --headless
    expect_match "$(cat err)" 'is not a PID'
    expect_status 2 llmtop attach 2000000000 --headless
    expect_match "$(cat err)" 'there is no process'
}

test_a_process_may_outlive_its_main_thread() {
    start_probe threaded main_ended
    wait_until has_ended "$probe"
    scan
    expect_equal "$(jq -c '[.unreachable.blocks, .holders.kept.blocks]' scan.json)" '[0,1]'
    attach
    tell_probe allocate
    attach # which finds it tracked
    look
    expect_figure '.sets.Functions.allocate_anew.bytes' 3000
    scan
    expect_equal "$(jq -c '[.unreachable.blocks, .holders.kept.holds.allocate_anew.bytes]' scan.json)" '[0,3000]'
    llmtop detach "$probe"
    stop_probe
    expect_no_files
}

test_what_a_detach_leaves_hides_no_leak() {
    start_probe "$BUILD_DIR/tests/scan/lost_and_kept"
    attach
    tell_probe lose
    tell_probe lose
    llmtop detach "$probe"
    scan
    expect_equal "$(jq .unreachable.blocks scan.json)" 2
}

test_root_sees_that_a_containers_filter_is_harmless() {
    need_root
    [ "$(status_of $$ Seccomp)" = 0 ] || skip "a filter cannot be read from under a filter"
    start_probe older mild
    expect_status 0 llmtop scan "$probe"
    expect_no_match "$(tr '\n' ' ' <out)" seccomp
    attach
    expect_new_blocks
}

# Makes copies here that any user can run.
share_programs() {
    need_root
    need setpriv
    chmod 777 .
    cp "$(command -v llmtop)" "$(command -v older)" "$LIBRARY" .
}

test_an_ordinary_user_reaches_only_their_own_processes() {
    ! grep -qs '[1-3]' /proc/sys/kernel/yama/ptrace_scope || skip "Yama forbids tracing a sibling"
    share_programs
    start_probe older renewing
    expect_status 2 "${AS_GUEST[@]}" ./llmtop attach "$probe" --headless
    expect_match "$(cat err)" 'no permission to trace.*use sudo'
    stop_probe

    start_probe "${AS_GUEST[@]}" ./older renewing
    "${AS_GUEST[@]}" ./llmtop scan "$probe" --json >scan.json
    "${AS_GUEST[@]}" ./llmtop attach "$probe" --headless >/dev/null
    tell_probe allocate
    "${AS_GUEST[@]}" ./llmtop dump --json "$probe" >dump.json
    expect_figure .sets.Functions.allocate_anew.bytes 3000000
    "${AS_GUEST[@]}" ./llmtop detach "$probe"
}

# It has its own PIDs and /tmp, runs as another user, and cannot see the build.
test_a_container() {
    share_programs
    unshare --mount --pid --fork true 2>/dev/null || skip "this user may not make namespaces"
    # shellcheck disable=SC2016 # for the inner shell
    start_probe unshare --mount --pid --fork --mount-proc sh -c \
        'exec 5<older; for folder in "$1" /tmp /dev/shm; do mount -t tmpfs tmpfs "$folder"; done
         shift; unset LLM_DIR; exec "$@" /proc/self/fd/5 renewing' sh "$BUILD_DIR" "${AS_GUEST[@]}"
    expect_equal "$probe" 1 "its own PID"
    read -r probe _ <"/proc/$probe_job/task/$probe_job/children" || true
    scan
    attach
    expect_equal "$(ls -A "/proc/$probe/root/tmp")" "" "what is left in its /tmp"
    expect_new_blocks
    scan
    expect_equal "$(jq .reachable.functions.allocate_anew.bytes scan.json)" 3000000
    llmtop detach "$probe"
    attach
    wait_until is_left_alone 1
    stop_probe
}

run_tests
