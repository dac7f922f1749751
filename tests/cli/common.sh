# shellcheck shell=bash
# What the tests of the command line share.

# shellcheck source=tests/support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"
export PATH=$BUILD_DIR/tests/cli:$BUILD_DIR/tests/budget:$PATH:/usr/sbin:/sbin
unset LLM_LIBRARY

# start_actor ACTION...: a tracked process outside any run, for tell_probe.
start_actor() {
    start_probe env LLM_OPTIONS=-LLM actor "$@" serve
}

# dead_actor ACTION...: leaves a dead process, and its PID in $dead.
dead_actor() {
    { LLM_OPTIONS=-LLM actor "$@" 'announce dead.pid' 'raise 9' || true; } 2>/dev/null
    # shellcheck disable=SC2034 # read by the tests
    dead=$(cat dead.pid)
}

# start_job COMMAND...: runs in the background as $job, with its output in job.out and job.err, and with SIGINT not
# ignored as it otherwise is there. It does not hold the probe's input open.
start_job() {
    env --default-signal=INT,QUIT "$@" >job.out 2>job.err 8>&- 9<&- &
    job=$!
    # shellcheck disable=SC2016 # expanded at exit
    on_exit '[ -z "$job" ] || { kill $job; wait $job; }'
}

# finish_job STATUS
finish_job() {
    local status=0
    wait_until has_ended "$job"
    wait "$job" || status=$?
    job=
    expect_equal $status "$1" "status (having said: $(cat job.err))"
}

is_stopped() {
    grep -q '^State:.T' "/proc/$1/status"
}

# announced FILE: waits for an actor's PID, and prints it.
announced() {
    wait_until test -s "$1"
    cat "$1"
}

# figure TARGET FILTER
figure() {
    llmtop dump --json "$1" | jq -r "$2"
}

# holds TARGET CONDITION
holds() {
    [ "$(figure "$1" "$2" 2>/dev/null)" = true ]
}

# has_lines COUNT GLOB: the files have at least so many lines together.
has_lines() {
    # shellcheck disable=SC2086 # the glob is to be expanded here
    [ "$(cat $2 2>/dev/null | wc -l)" -ge "$1" ]
}

# column_of NAME FILE: one column of a file in the ue format, without its heading.
column_of() {
    awk -F, -v name="$1" 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) at = i; next } at { print $at }' "$2"
}

# expect_rectangular FILE...: each has a header and a row, ends with a whole line, and has lines of one width.
expect_rectangular() {
    local file
    for file; do
        has_lines 2 "$file" || fail "$file has no row"
        expect_equal "$(tail -c 1 "$file")" "" "the end of $file"
        expect_equal "$(awk -F, '{ print NF }' "$file" | sort -u | wc -l)" 1 "different widths in $file"
    done
}

expect_said() {
    expect_match "$(cat err)" "^llmtop: .*$1"
}

expect_nothing_left() {
    expect_equal "$(ls -A "$LLM_DIR" 2>/dev/null)" "" "what is left in the segment folder"
}

# on_small_disk SIZE COMMAND...: runs with a file system of that size on the folder "disk", and copies what it holds at
# the end to the folder "kept".
on_small_disk() {
    # shellcheck disable=SC2016 # expanded by the inner shell
    unshare -rm bash -c 'mount -t tmpfs -o "size=$0,mode=700" tmpfs disk || exit 99
        "$@"; status=$?; cp -r disk kept; exit $status' "$@"
}

need_small_disk() {
    mkdir disk
    on_small_disk 4k true 2>/dev/null || skip "this user may not mount a tmpfs in a namespace"
    rmdir kept
}

# plain_actor NAME FLAG...: builds an actor without the library, by the compiler $compiler if that is set.
plain_actor() {
    need "${compiler:-cc}"
    "${compiler:-cc}" -DLLM_ENABLED=0 -I"$SOURCE_DIR/include" -o "$1" "$SOURCE_DIR/tests/cli/actor.c" "${@:2}" ||
        skip "cannot link with '${*:2}'"
}
