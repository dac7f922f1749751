#!/bin/bash
# Names for a JIT compiler's code, from perf-PID.map.

# shellcheck source=tests/symbols/common.sh
source "$SOURCE_DIR/tests/symbols/common.sh"

# $map is where its map belongs.
start_jit() {
    start_probe env LD_PRELOAD="$BUILD_DIR/.libs/libllm.so" jit
    map=/tmp/perf-$probe.map
    on_exit "rm -f $map"
}

# compile NAME: has the probe make and run a function, and prints its line of the map.
compile() {
    tell_probe go
    echo "$REPLY $1"
}

expect_nameless() {
    look "$probe"
    expect_exact .sets.Functions '(unknown)' 70000
}

test_generated_code_has_its_name_and_its_callers() {
    start_jit
    compile 'JS:*load <b>' >"$map"
    look "$probe"
    expect_exact .sets.Functions 'JS:*load <b>' 70000
    expect_match "$(llmtop stacks "$probe")" ';main;run_script;JS:\*load <b> 70000$'
}

test_a_later_line_wins_and_half_a_line_waits() {
    start_jit
    compile old >line
    sed 's/old/new/' line | cat line - >"$map"
    sed 's/old/unfinis/' line | tr -d '\n' >>"$map"
    look "$probe"
    expect_exact .sets.Functions new 70000
}

test_without_a_map_the_caller_is_shown() {
    start_jit
    compile unused >/dev/null
    expect_nameless
    expect_equal "$(ask '.sets.Functions["(unknown)"].caller')" run_script
}

test_a_link_a_pipe_or_an_old_map_is_not_read() {
    start_jit
    compile planted >line
    ln -s "$PWD/line" "$map"
    expect_nameless
    rm "$map"
    mkfifo "$map"
    expect_nameless
    rm "$map"
    cp line "$map"
    touch -d '1 hour ago' "$map"
    expect_nameless
}

test_another_users_map_is_not_read() {
    [ "$EUID" = 0 ] || skip "only root can make another user's file"
    start_jit
    compile planted >"$map"
    chown 65534 "$map" 2>/dev/null || skip "there is no other user here"
    expect_nameless
}

test_each_member_of_a_tree_has_its_own_map() {
    start_probe env LD_PRELOAD="$BUILD_DIR/.libs/libllm.so" bash -c 'jit; true'
    on_exit "rm -f /tmp/perf-$probe.map /tmp/perf-$probe_job.map"
    compile childs >"/tmp/perf-$probe.map"
    sed s/childs/parents/ "/tmp/perf-$probe.map" >"/tmp/perf-$probe_job.map"
    look "$probe_job" --tree
    expect_exact .sets.Functions childs 70000
}

has_function() {
    look "$1" 2>/dev/null && functions 2>/dev/null | grep -qxF "$2"
}

test_names_that_come_late_reach_the_recording() {
    start_jit
    compile early >"$map"
    compile late >line
    llmtop record "$probe" --interval 0.05 -o run.llm 8>&- &
    local recorder=$!
    wait_until has_function run.llm '(unknown)'
    cat line "$map" >rewritten
    cat rewritten >"$map"
    stop_probe
    wait $recorder
    rm "$map"
    look run.llm
    expect_exact .sets.Functions early 70000
    expect_exact .sets.Functions late 70000
}

test_a_container_has_its_own_folder_and_pids() {
    local container=(unshare -rmpf --mount-proc)
    "${container[@]}" true 2>/dev/null || skip "no container can be made here"
    LLM_DIR=$(mktemp -d -p /dev/shm)
    on_exit "rm -r $LLM_DIR"
    cp "$BUILD_DIR/.libs/libllm.so" "$(command -v jit)" . # the new /tmp hides what is there, but for the working folder
    start_probe "${container[@]}" sh -c 'mount -t tmpfs tmpfs /tmp && LD_PRELOAD=./libllm.so exec ./jit'
    local outer
    read -r outer <"/proc/$probe_job/task/$probe_job/children" || true
    compile contained >"/proc/$outer/root/tmp/perf-1.map"
    look "$outer"
    expect_exact .sets.Functions contained 70000
}

test_node_names_its_javascript() {
    need node
    echo 'const kept = [];
        function loadTexture() { kept.push(Buffer.allocUnsafeSlow(8 << 20)); }
        loadTexture(); console.log(process.pid); process.stdin.resume();' >game.js
    start_probe env LD_PRELOAD="$BUILD_DIR/.libs/libllm.so" node --perf-basic-prof --interpreted-frames-native-stack game.js
    on_exit "rm -f /tmp/perf-$probe.map"
    expect_match "$(llmtop stacks "$probe" 2>/dev/null)" 'loadTexture [^;]*game.js.* [0-9]{7}$'
}

run_tests
