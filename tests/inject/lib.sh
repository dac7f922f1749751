# shellcheck shell=bash
# What the tests of scan's and attach's way into a process share.

# shellcheck source=tests/hook/lib.sh
. "$SOURCE_DIR/tests/hook/lib.sh"

export PATH=$BUILD_DIR/tests/inject/probes:$PATH
# shellcheck disable=SC2034 # read by the tests
readonly PRELOADS=$BUILD_DIR/tests/inject/probes/.libs

[ "$(uname -m)" = x86_64 ] || skip "scan and attach work only on x86-64"

attach() {
    llmtop attach "$probe" --headless >/dev/null
}

scan() {
    llmtop scan "$probe" --json >scan.json
}

need_root() {
    [ "$(id -u)" = 0 ] || skip "this needs root"
}

is_left_alone() {
    local threads=("/proc/$probe"/task/*)
    [ "${#threads[@]}" = "$1" ] && ! grep -qs '^TracerPid:.[1-9]' "/proc/$probe"/task/*/status &&
        [ -z "$(cat "/proc/$probe"/task/*/children 2>/dev/null)" ]
}

# Only a descendant may be traced where Yama is on, and the probes are llmtop's siblings.
[ "$(id -u)" = 0 ] || ! grep -qs '[1-3]' /proc/sys/kernel/yama/ptrace_scope || skip "Yama forbids tracing a sibling"
