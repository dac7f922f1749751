#!/bin/bash
# Processes in PID namespaces of their own go by their PIDs outside.
# shellcheck disable=SC2016 # scripts for inner shells are in single quotes

# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"

readonly CONTAINER=(unshare -rpf --mount-proc)

need_containers() {
    need pgrep
    "${CONTAINER[@]}" true 2>/dev/null || skip "this user may not make a PID namespace"
}

# actor_below PID: the only actor among that process's children and grandchildren.
actor_below() {
    pgrep -x actor -P "$1,$(pgrep -d, -P "$1")"
}

test_a_descendant_is_measured_and_recorded_through_exec() {
    need_containers
    start_job llmtop run --headless --save out.llm --process '*sh' "${CONTAINER[@]}" \
        sh -c 'until test -e exec; do :; done; exec actor "hold Audio 33554432" "announce inner" "await go"'
    on_exit 'touch exec go'
    wait_until holds out.llm '.state == "live"'
    touch exec
    expect_equal "$(announced inner)" 1
    pid=$(actor_below "$job")
    wait_until holds out.llm '.platform.Total.bytes > 33554432'
    touch go
    finish_job 0
    expect_equal "$(figure out.llm '[.pid, .state, .default.Audio.bytes] | join(" ")')" "$pid exited 33554432"
    expect_equal "$(cat job.err)" ""
    expect_nothing_left
}

test_a_descendant_is_held_to_budgets_on_resident_memory() {
    need_containers
    expect_status 124 llmtop run --headless --budget platform:Total=20M "${CONTAINER[@]}" actor 'hold Audio 33554432'
}

# Inside, the user is root, whose default folder is another.
test_a_descendant_in_a_user_namespace_is_found_without_llm_dir() {
    need setpriv
    { [ "$EUID" = 0 ] && unshare -m setpriv --reuid 65534 --regid 65534 --clear-groups "${CONTAINER[@]}" true; } 2>/dev/null ||
        skip "this needs root, and a user who may make a namespace"
    chmod 755 .
    install -m 755 "$BUILD_DIR/llmtop" "$BUILD_DIR/.libs/libllm.so.0" "$BUILD_DIR/tests/cli/actor" .
    expect_status 124 env -u LLM_DIR unshare -m sh -c 'mount -t tmpfs tmpfs /dev/shm && exec "$@"' sh \
        setpriv --reuid 65534 --regid 65534 --clear-groups \
        ./llmtop run --headless --budget Heap=10M "${CONTAINER[@]}" ./actor 'hold Audio 20000000'
}

test_two_containers_that_share_the_folder_are_two_processes() {
    need_containers
    on_exit 'touch go; wait'
    local pids=() size
    for size in 1 2; do
        LLM_OPTIONS=-LLM "${CONTAINER[@]}" actor "hold Audio $((size << 20))" "announce inner$size" 'await go' 2>/dev/null &
        announced "inner$size" >/dev/null
        pids[size]=$(pgrep -P $!)
    done
    for size in 1 2; do
        expect_match "$(llmtop list)" "^ *${pids[size]} +live +[^ ]+ +$size\.0[0-9] +[^ ]+ +[0-9.]+ +actor"
        expect_match "$(llmtop prometheus)" "pid=\"${pids[size]}\".*\"Audio\".* $((size << 20))\$"
    done

    kill -KILL "${pids[2]}"
    wait_until has_ended "${pids[2]}"
    expect_match "$(llmtop list)" "^ *${pids[2]} +dead"
    expect_equal "$(figure "${pids[2]}" '[.pid, .state, .default.Audio.bytes] | join(" ")')" "${pids[2]} dead 2097152"
}

run_tests
