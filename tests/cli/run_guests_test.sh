#!/bin/bash
# Descendants that become another user. The test's own folder is closed to them, and so is the library's copy in it.
# shellcheck disable=SC2016 # scripts for inner shells are in single quotes

# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"

readonly AS_GUEST=(setpriv --reuid 65534 --regid 65534 --clear-groups)
readonly AS_STRANGER=(setpriv --reuid 65533 --regid 65533 --clear-groups)

run() {
    llmtop run --headless "$@"
}

# Moves to a folder that anyone may write, with an actor that has no library of its own.
prepare() {
    need setpriv
    { [ "$EUID" = 0 ] && "${AS_GUEST[@]}" true; } 2>/dev/null || skip "only root can become another user"
    cp "$BUILD_DIR/.libs/libllm.so.0" .
    export LLM_LIBRARY=$PWD/libllm.so.0
    private=$PWD
    cd "$(mktemp -d)" || fail "no folder"
    chmod 777 .
    on_exit "rm -rf '$PWD'"
    plain_actor guest
    chmod 755 guest
}

# Has a run's program tell where its guests and its library are.
readonly TELL='echo "${LLM_RUN##*:}" >folder; echo "$LD_PRELOAD" >library'

expect_no_trace() {
    expect_nothing_left
    local path
    for path in "$(cat folder)" "$(cat library)"; do
        [ ! -e "${path%/*}" ] || fail "${path%/*} is left"
    done
}

test_a_worker_that_drops_privileges_is_held_to_the_budget() {
    prepare
    expect_status 124 run --budget Heap=10M ./guest fork 'user 65534' 'hold Audio 20000000'
    expect_status 0 run --budget Heap=30M ./guest fork 'user 65534' 'hold Audio 20000000'
    expect_nothing_left
}

test_a_program_of_another_user_is_held_to_the_budget() {
    prepare
    expect_status 124 run --budget Heap=10M sh -c "$TELL"'; exec "$@"' sh "${AS_GUEST[@]}" ./guest 'hold Audio 20000000'
    expect_no_match "$(cat err)" 'ld\.so|libllm'
    expect_no_trace
}

# A /dev/shm of its own keeps the user's real folder out of this.
test_runuser_works_with_the_default_folder() {
    prepare
    need runuser
    unshare -m true 2>/dev/null || skip "root may not mount here"
    expect_status 124 env -u LLM_DIR unshare -m sh -c 'mount -t tmpfs tmpfs /dev/shm || exit
        llmtop run --headless --budget Heap=10M runuser -u nobody -- ./guest "hold Audio 20000000"
        status=$?; find /dev/shm -mindepth 1 >left; exit $status'
    expect_equal "$(cat left)" /dev/shm/llm-0
}

test_a_guest_is_listed_and_found_also_after_a_kill() {
    prepare
    start_job llmtop run --headless sh -c "$TELL"'; "$@"; exit 0' sh \
        "${AS_GUEST[@]}" ./guest 'hold Audio 20000000' 'announce pid' 'await never'
    pid=$(announced pid)
    on_exit "kill -KILL $pid"
    expect_match "$(llmtop list)" "^ *$pid +live .* guest"
    holds "$pid" '.platform.Total.bytes > 20000000' || fail "it is not measured"
    expect_no_match "$(LLM_DIR=$private/other llmtop list 2>&1)" guest
    kill -KILL "$pid"
    finish_job 0
    expect_equal "$(figure "$pid" '[.state, .default.Heap.bytes >= 20000000] | join(" ")')" "dead true"
    expect_equal "$(llmtop clean)" "Removed 1 segment."
    expect_no_trace
}

test_a_daemon_starts_guests_after_the_run() {
    prepare
    on_exit 'touch start go'
    run sh -c "$TELL"'; ./guest "announce master" "await start" "exec ./later" 2>said &
        until test -s master; do :; done' 2>err
    printf '#!/bin/sh\nexec %s ./guest "announce pid" "await go"\n' "${AS_GUEST[*]}" >later
    chmod +x later
    llmtop clean >/dev/null
    touch start
    pid=$(announced pid)
    expect_match "$(llmtop list)" "^ *$pid +live .* guest"
    touch go
    wait_until has_ended "$pid"
    expect_equal "$(cat said)" ""
    llmtop clean >/dev/null
    expect_no_trace
}

test_a_stranger_can_neither_find_the_folder_nor_read_a_segment() {
    prepare
    start_job llmtop run --headless sh -c "umask 0; $TELL"'; exec "$@"' sh "${AS_GUEST[@]}" ./guest 'announce pid' 'await go'
    announced pid >/dev/null
    outer=$(dirname "$(cat folder)")
    expect_status 2 "${AS_STRANGER[@]}" ls "$outer"
    expect_status 1 "${AS_STRANGER[@]}" cat "$outer/owner"
    expect_status 1 "${AS_STRANGER[@]}" touch "$outer/planted" "$(cat library)"
    segment=$(echo "$(cat folder)"/*.llmseg)
    expect_equal "$(stat -c '%u %a' "$segment")" "65534 600"
    expect_status 1 "${AS_STRANGER[@]}" rm -f "$segment"
    touch go
    finish_job 0
    expect_no_trace
}

# Root makes the hard link, as a guest can where fs.protected_hardlinks is off.
test_root_follows_no_link_among_the_guests() {
    prepare
    LLM_DIR=$private/other dead_actor 'hold Audio 20000000'
    precious=$(echo "$private"/other/*.llmseg)
    before=$(cksum <"$precious")
    start_job llmtop run --headless --budget Heap=10M sh -c "$TELL"'; exec ./guest "announce pid" "await go"'
    announced pid >/dev/null
    "${AS_GUEST[@]}" sh -c 'cd "$0" && ln -s "$1" 1-1.llmseg && ln -s "${1%/*}" folder && mkfifo 2-1.llmseg && mkdir empty' \
        "$(cat folder)" "$precious"
    outside=$(mktemp -p "$(dirname "$(dirname "$(cat folder)")")")
    on_exit "rm $outside"
    cp "$precious" "$outside"
    ln "$outside" "$(cat folder)/3-1.llmseg"
    expect_no_match "$(llmtop list)" dead
    touch go
    finish_job 0
    expect_equal "$(cksum <"$precious") $(cksum <"$outside")" "$before $before"
    expect_no_trace
}

test_clean_removes_a_copy_of_the_library_that_a_reboot_has_left() {
    prepare
    stray=$(mktemp -d /var/cache/llm-guests-XXXXXX)
    on_exit "rm -rf $stray"
    touch -d yesterday "$stray/libllm.so.0" "$stray"
    llmtop clean >/dev/null
    [ ! -e "$stray" ] || fail "the copy is still there"
}

test_root_measures_no_process_that_a_guests_file_merely_names() {
    prepare
    start_job env LD_PRELOAD="$LLM_LIBRARY" ./guest 'announce pid' 'await go'
    pid=$(announced pid)
    cp --sparse=always "$LLM_DIR/$pid"-*.llmseg forged.llmseg
    chown 65534 forged.llmseg
    expect_equal "$(flock -s forged.llmseg llmtop dump --json forged.llmseg | jq -c '[.state, .platform.ThreadStack.bytes]')" \
        '["live",null]'
    touch go
    finish_job 0
}

test_a_guest_does_not_trust_a_folder_that_a_stranger_has_made() {
    prepare
    "${AS_STRANGER[@]}" sh -c 'mkdir -m 755 outer && mkdir -m 777 outer/secret'
    cp "$LLM_LIBRARY" .
    unshare -m true 2>/dev/null || skip "root may not mount here"
    unshare -m sh -c 'mount -t tmpfs tmpfs /dev/shm && "$@"; exit 0' sh "${AS_GUEST[@]}" \
        env LLM_RUN="1:0:$PWD/outer/secret" LD_PRELOAD="$PWD/libllm.so.0" ./guest 'raise 9' 2>/dev/null
    expect_equal "$(ls outer/secret)" ""
}

run_tests
