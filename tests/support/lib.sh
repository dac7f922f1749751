# shellcheck shell=bash
# Sourced by every shell test. A test file defines functions named test_*, then calls run_tests. Each runs in a subshell,
# in an empty folder, with a segment folder of its own. ONLY='name...' runs some, and EXCEPT='name...' the others.

! declare -F run_tests >/dev/null || return 0 # sourced already, by another library
set -u -o pipefail
: "${BUILD_DIR:?run this through make check}" "${SOURCE_DIR:?run this through make check}"
export PATH=$BUILD_DIR:$PATH LC_ALL=C.UTF-8
unset LLM_OPTIONS LLM_RUN NO_COLOR

readonly SKIPPED=77

fail() {
    echo "    $*" >&2
    exit 1
}

skip() {
    echo "    $*" >&2
    exit "$SKIPPED"
}

# need PROGRAM...: skips the test without them, except in CI, where nothing may be skipped for want of a package.
need() {
    local program
    for program; do
        command -v "$program" >/dev/null && continue
        [ -z "${CI:-}" ] || fail "$program is not installed"
        skip "$program is not installed"
    done
}

# The loader complains of a library that it cannot preload.
need_library() {
    [ -z "$(env LD_PRELOAD="$1" true 2>&1)" ] || need "$1"
}

# expect_equal ACTUAL EXPECTED [WHAT]
expect_equal() {
    [ "$1" = "$2" ] || fail "${3:-value}: expected '$2', got '$1'"
}

# expect_between ACTUAL LOW HIGH [WHAT]
expect_between() {
    [[ $1 =~ ^-?[0-9]+$ && $1 -ge $2 && $1 -le $3 ]] || fail "${4:-value}: expected $2 to $3, got '$1'"
}

# expect_match TEXT REGEX: some line matches the extended regular expression.
expect_match() {
    grep -Eq -- "$2" <<<"$1" || fail "no line matches '$2' in:"$'\n'"$1"
}

expect_no_match() {
    ! grep -Eq -- "$2" <<<"$1" || fail "a line matches '$2' in:"$'\n'"$1"
}

# expect_status STATUS COMMAND...: leaves the command's output in the files out and err.
expect_status() {
    local expected=$1 status=0
    shift
    "$@" >out 2>err || status=$?
    [ "$status" = "$expected" ] || fail "'$*' gave status $status, not $expected: $(cat err)"
}

# wait_until COMMAND...: polls for up to 30 seconds.
wait_until() {
    local deadline=$((SECONDS + 30))
    until "$@"; do
        [ $SECONDS -lt $deadline ] || fail "timed out waiting for: $*"
        sleep 0.05
    done
}

# has_ended PID: a zombie has.
has_ended() {
    ! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

# on_exit COMMAND: runs when the test ends, however it ends; the latest first.
on_exit() {
    exit_commands="$1; ${exit_commands:-}"
    trap 'set +e; trap - ERR; eval "$exit_commands" 2>/dev/null' EXIT
}

# start_probe COMMAND...: starts a program that prints its PID and then reads standard input, and sets $probe to that PID.
# tell_probe sends it a line and waits for its next line. stop_probe closes its input and waits for it to end.
start_probe() {
    rm -f probe.in probe.out
    mkfifo probe.in probe.out
    "$@" <probe.in >probe.out &
    probe_job=$!
    exec 8>probe.in 9<probe.out
    on_exit 'exec 8>&-'
    # shellcheck disable=SC2034 # read by the tests
    read -r -t 60 probe <&9 || fail "'$*' printed no PID"
}

tell_probe() {
    echo "$*" >&8
    read -r -t 60 <&9 || fail "the probe did not answer '$*'"
}

stop_probe() {
    exec 8>&-
    wait "$probe_job"
}

# exported_symbols LIBRARY
exported_symbols() {
    readelf --wide --dyn-syms "$1" |
        awk '$1 ~ /^[0-9]+:$/ && $5 != "LOCAL" && $6 != "HIDDEN" && $7 != "UND" { print $8 }' |
        grep -vxE '_init|_fini' # from musl's start files
}

# is_among TEST NAMES: the names may lack their "test_".
is_among() {
    [[ " $2 " =~ [[:space:]](test_)?${1#test_}[[:space:]] ]]
}

run_tests() {
    local name folder passed=0 failed=0 skipped=0
    for name in ${CI:+${ONLY:-}}; do
        declare -F "test_${name#test_}" >/dev/null || fail "ONLY names '$name', which is no test"
    done
    for name in $(compgen -A function test_); do
        is_among "$name" "${ONLY:-$name}" || continue
        ! is_among "$name" "${EXCEPT:-}" || continue
        folder=$(mktemp -d)
        (
            set -eE
            trap 'echo "    line $LINENO: $BASH_COMMAND" >&2' ERR
            cd "$folder"
            export LLM_DIR=$folder/segments HOME=$folder XDG_STATE_HOME=$folder/state
            "$name"
        )
        case $? in
        0) echo "pass $name" && passed=$((passed + 1)) ;;
        "$SKIPPED") echo "skip $name" && skipped=$((skipped + 1)) ;;
        *) echo "FAIL $name" && failed=$((failed + 1)) ;;
        esac
        rm -rf "$folder"
    done
    echo "$passed passed, $failed failed, $skipped skipped"
    [ $failed = 0 ] || exit 1
    [ $passed -gt 0 ] || exit "$SKIPPED"
}
