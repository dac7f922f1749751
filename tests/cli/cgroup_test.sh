#!/bin/bash
# What fills a cgroup, and what the OOM killer does in it. Each test makes a cgroup of its own, beneath the present one.
# shellcheck disable=SC2016 # scripts for inner shells are in single quotes

# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"

readonly MIB=1048576

# new_cgroup MIB: sets $cgroup and $usage_file, and $ENTER, which runs a command in it.
new_cgroup() {
    local own limit=memory.limit_in_bytes swap=memory.swappiness
    own=$(sed -n 's|^[0-9]*:memory:|/sys/fs/cgroup/memory|p' /proc/self/cgroup) usage_file=memory.usage_in_bytes
    if [ -z "$own" ]; then
        own=$(sed -n 's|^0::|/sys/fs/cgroup|p' /proc/self/cgroup) usage_file=memory.current
        limit=memory.max swap=memory.swap.max
    fi
    cgroup=$(mktemp -d "$own/llm-test-XXXXXX" 2>/dev/null) || skip "this user may not make a cgroup"
    on_exit "wait_until rmdir $cgroup"
    [ -e "$cgroup/$limit" ] || skip "a new cgroup has no memory controller here"
    echo $(($1 * MIB)) >"$cgroup/$limit"
    [ ! -e "$cgroup/$swap" ] || echo 0 >"$cgroup/$swap"
    ENTER=(sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$cgroup")
}

# fill_tmpfs MIB
fill_tmpfs() {
    local file
    file=$(mktemp /dev/shm/llm-test-XXXXXX)
    on_exit "rm $file"
    "${ENTER[@]}" head -c "$1M" /dev/zero >"$file"
}

# Where the kernel's log has other PIDs, so that only the counts are evidence.
need_pid_namespace() {
    HIDDEN=(unshare --pid --fork --mount-proc --kill-child)
    "${HIDDEN[@]}" true 2>/dev/null || skip "this user may not make a PID namespace"
}

need_kernel_log() {
    if [[ $(readlink /proc/self/ns/pid) != *4026531836* ]] || ! (: </dev/kmsg) 2>/dev/null; then
        skip "the kernel's log is out of reach"
    fi
}

# expect_part FILE ROW LOW HIGH, in MiB.
expect_part() {
    expect_between "$(jq ".platform[\"CgroupUsed/$2\"].bytes" "$1")" $(($3 * MIB)) $(($4 * MIB)) "$2"
}

# The kernel's statistics lag by up to two seconds.
shows_all_three() {
    llmtop dump --json "$probe" >now.json
    jq -e '.platform | [.["CgroupUsed/" + ("Own", "OtherProcesses", "Tmpfs")].bytes / 1048576] |
        .[0] >= 8 and .[1] >= 15 and .[2] >= 47' now.json >/dev/null
}

start_crowded_actor() {
    new_cgroup 128
    fill_tmpfs 48
    on_exit 'touch go'
    start_job "${ENTER[@]}" actor "map $((16 * MIB))" 'announce other' 'await go'
    announced other >/dev/null
    start_probe "${ENTER[@]}" env LLM_OPTIONS=-LLM actor "hold Audio $((8 * MIB))" serve
    wait_until shows_all_three
}

test_the_parts_are_what_was_put_there_and_add_up_to_the_cgroups_figure() {
    start_crowded_actor
    expect_part now.json Own 8 10
    expect_part now.json OtherProcesses 15 18
    expect_part now.json Tmpfs 47 50
    expect_between "$(jq '.platform["CgroupUsed/Kernel"].bytes' now.json)" 1 $((8 * MIB)) Kernel
    local used kernels
    used=$(jq .platform.CgroupUsed.bytes now.json) kernels=$(cat "$cgroup/$usage_file")
    expect_between "$used" $((kernels - 2 * MIB)) $((kernels + 2 * MIB)) CgroupUsed
    expect_equal "$(jq '[.platform | to_entries[] | select(.key | startswith("CgroupUsed/")).value.bytes] | add' now.json)" "$used"
    expect_equal "$(jq '.platform | .Total.bytes - .TrackedTotal.bytes - .Untracked.bytes' now.json)" 0
}

test_the_parts_reach_every_output_and_the_first_screen_points_to_them() {
    start_crowded_actor
    llmtop record "$probe" --count 1 -o a.llm
    llmtop csv "$probe" --count 1 -o engine
    llmtop csv "$probe" --count 1 -o - >long.csv
    local target
    for target in "$probe" a.llm engine/LLMPlatform_*.csv long.csv; do
        expect_match "$(llmtop exec "$target" 'stat llmplatform' 2>&1)" 'Tmpfs +~?4[789]\.'
        expect_status 1 llmtop check "$target" --budget platform:CgroupUsed/Tmpfs=32M
    done
    expect_match "$(llmtop exec a.llm 'stat llm' 2>&1)" 'the cgroup holds 7[0-9] of 128 MiB, 4[89] for tmpfs; see Platform'
    expect_match "$(llmtop prometheus "$probe")" '^llm_cgroup_used_bytes\{.*part="Tmpfs".*\} 5[0-9]{7}$'
    expect_no_match "$(llmtop prometheus "$probe")" 'llm_external_bytes\{'
    llmtop report a.llm -o a.html
    grep -q CgroupUsed/Tmpfs a.html || fail "the report lacks the parts"
}

tree_owns_32() {
    llmtop dump --json --tree "$job" >now.json
    jq -e '.platform["CgroupUsed/Own"].bytes >= 32 * 1048576' now.json >/dev/null
}

test_in_a_tree_only_strangers_are_other_processes() {
    new_cgroup 128
    on_exit 'touch go'
    start_job "${ENTER[@]}" sh -c 'actor "map 16777216" "announce a" "await go" & actor "map 16777216" "announce b" "await go"; wait'
    announced a >/dev/null
    announced b >/dev/null
    wait_until tree_owns_32
    expect_part now.json OtherProcesses 0 1
    touch go
    finish_job 0
}

tree_was_recorded_with() {
    llmtop dump --json --tree out.llm >now.json 2>/dev/null && jq -e "$1" now.json >/dev/null
}

test_a_member_that_the_oom_killer_ended_is_named_and_is_no_other_process() {
    new_cgroup 96
    on_exit 'touch grow go'
    start_job llmtop run --headless --tree --save out.llm --interval 0.05 "${ENTER[@]}" sh -c '
        actor "await go" & actor "map 33554432" "announce pid" "await grow" "map 104857600"; wait'
    wait_until tree_was_recorded_with '.platform["CgroupUsed/Own"].bytes > 32 * 1048576'
    touch grow
    wait_until tree_was_recorded_with '.warnings | any(startswith("the OOM killer ended process '"$(announced pid)"' "))'
    wait_until tree_was_recorded_with '.platform["CgroupUsed/OtherProcesses"].bytes | numbers < 4 * 1048576'
    expect_part now.json Own 0 16
    touch go
    finish_job 0
}

test_page_cache_is_no_cause_for_a_hint() {
    new_cgroup 64
    [ "$(stat -f -c %T .)" != tmpfs ] || skip "the test's folder is in tmpfs"
    "${ENTER[@]}" dd if=/dev/zero of=file bs=1M count=48 conv=fsync status=none
    start_probe "${ENTER[@]}" env LLM_OPTIONS=-LLM actor serve
    wait_until holds "$probe" '.platform["CgroupUsed/PageCache"].bytes > 32 * 1048576'
    expect_no_match "$(llmtop exec "$probe" 'stat llm' 2>&1)" 'the cgroup holds'
}

test_run_names_the_oom_killer_and_what_else_filled_the_cgroup() {
    new_cgroup 64
    fill_tmpfs 32
    start_job llmtop run --headless --save out.llm --interval 0.05 \
        "${ENTER[@]}" actor 'announce pid' 'await go' "hold Audio $((100 * MIB))"
    wait_until holds out.llm '.program == "actor" and .platform["CgroupUsed/Tmpfs"].bytes > 31 * 1048576'
    touch go
    finish_job 137
    expect_match "$(cat job.err)" "actor \($(cat pid)\) was killed by the OOM killer"
    expect_match "$(cat job.err)" "the cgroup's limit was 64 MiB, with ~3[12] for tmpfs"
    local target
    for target in out.llm out.llm@peak "$(cat pid)"; do
        expect_equal "$(figure "$target" '[.state, .oom_killed] | join(" ")')" "dead true"
        expect_match "$(figure "$target" '.warnings[]')" '^ended by the OOM killer'
    done
}

test_run_blames_the_oom_killer_for_its_victim_alone() {
    new_cgroup 32
    need_pid_namespace
    local where
    for where in env "${HIDDEN[*]}"; do
        # shellcheck disable=SC2086 # it is several words
        expect_status 137 $where llmtop run --headless "${ENTER[@]}" \
            sh -c 'actor "hold Audio 104857600"; actor "hold Net 2097152" "raise 9"; kill -KILL $$'
        expect_said 'actor \([0-9]+\) was killed by the OOM killer with a heap of 100\.00'
        expect_said 'actor \([0-9]+\) was killed with a heap of 2\.00'
        expect_said 'sh \([0-9]+\) was killed by SIGKILL'
    done
}

test_run_names_the_oom_killer_for_a_program_without_the_tracker() {
    new_cgroup 32
    expect_status 137 llmtop run --headless "${ENTER[@]}" env -u LD_PRELOAD -u LLM_OPTIONS -u LLM_RUN actor "map $((100 * MIB))"
    expect_said 'was killed by the OOM killer'
}

# watch_death ACTION: records a process, in a PID namespace, until the action ends it.
watch_death() {
    rm -f pid go out.llm*
    start_job "${HIDDEN[@]}" bash -c '
        "${@:2}" env LLM_OPTIONS=-LLM actor "announce pid" "await go" "$1" &
        until [ -s pid ]; do sleep 0.02; done
        llmtop record "$(cat pid)" -o out.llm; llmtop dump --json "$(cat pid)" >later.json' - "$1" "${ENTER[@]}"
    on_exit 'touch go'
    wait_until holds out.llm '.state == "live"'
}

test_a_watcher_names_the_oom_killer_and_later_readers_learn_it() {
    new_cgroup 32
    need_pid_namespace
    watch_death "hold Audio $((100 * MIB))"
    touch go
    finish_job 0
    expect_equal "$(figure out.llm .oom_killed) $(jq .oom_killed later.json)" "true true"
}

test_a_kill_in_another_cgroup_is_no_evidence() {
    new_cgroup 32
    need_pid_namespace
    local elsewhere=("${ENTER[@]}")
    new_cgroup 32
    watch_death 'raise 9'
    expect_status 137 "${elsewhere[@]}" actor "map $((100 * MIB))"
    touch go
    finish_job 0
    expect_equal "$(figure out.llm '[.state, .oom_killed // false] | join(" ")')" "dead false"
}

test_the_kernels_log_tells_of_a_death_that_nobody_watched() {
    new_cgroup 32
    need_kernel_log
    expect_status 137 "${ENTER[@]}" env LLM_OPTIONS=-LLM actor 'announce pid' "hold Audio $((100 * MIB))"
    dead_actor 'hold Audio 1'
    expect_equal "$(figure "$(cat pid)" .oom_killed) $(figure "$dead" .oom_killed)" "true null"
}

# The container has PIDs and a /dev/shm of its own, and a volume. Its first process is the victim.
test_a_containers_last_figures_outlive_it_on_a_volume() {
    new_cgroup 48
    need_pid_namespace
    mkdir volume
    "${HIDDEN[@]}" sh -c 'mount -t tmpfs tmpfs /dev/shm && exec "$@"' - "${ENTER[@]}" env LLM_DIR="$PWD/volume/llm" \
        llmtop run --exec -- actor "hold Net $((4 * MIB))" "hold Audio $((100 * MIB))" 2>/dev/null || true
    expect_match "$(LLM_DIR=volume/llm llmtop list)" 'actor'
    expect_equal "$(figure volume/llm/*.llmseg '[.state, .default.Net.bytes, .default.Audio.bytes] | join(" ")')" \
        "dead $((4 * MIB)) $((100 * MIB))"
}

run_tests
