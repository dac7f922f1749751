# shellcheck shell=bash
# What the reader's shell tests share.

# shellcheck source=tests/tracker/lib.sh
. "$SOURCE_DIR/tests/tracker/lib.sh"

# shellcheck disable=SC2034 # read by the tests
readonly FATES=$BUILD_DIR/tests/segment/probes/fates RSS_GAP=$BUILD_DIR/tests/segment/probes/rss_gap
readonly SAMPLE_PROBES=$SOURCE_DIR/tests/segment/probes

# look_at TARGET: as look, which takes the probe's PID.
look_at() {
    probe=$1 look
}

# expect_near FILTER MIB: within 3% or 1 MiB.
expect_near() {
    local expected slack
    expected=$(jq -n "$2 * $MIB | round")
    slack=$((expected * 3 / 100 > MIB ? expected * 3 / 100 : MIB))
    expect_between "$(figure "$1")" $((expected - slack)) $((expected + slack)) "$1"
}

expect_explained() {
    expect_between "$(figure .platform.Untracked.bytes)" 0 "$(figure '.platform.Total.bytes / 100 | floor')" Untracked
    expect_figure '[.default, .platform | .Total.bytes - .TrackedTotal.bytes - .Untracked.bytes]' '[0,0]'
}

rss_of_probe() {
    awk '/^Rss:/ { printf "%.0f", $2 * 1024 }' "/proc/$probe/smaps_rollup"
}

has_status() {
    grep -Eq "$1" "/proc/$probe/status"
}

# The kernel may page an idle program's files out, so the oracle has to give the same before and after the look.
look_between_oracles() {
    oracle=$(python3 "$SAMPLE_PROBES/oracle.py" "$probe")
    look
    [ "$(python3 "$SAMPLE_PROBES/oracle.py" "$probe")" = "$oracle" ]
}

# expect_stacks_and_images: ThreadStack, ProgramSize and MMIO agree with oracle.py. Where the system hides other processes'
# stack pointers, the first is not checked.
expect_stacks_and_images() {
    local oracle stacks images bss files slack=$((MIB / 8))
    wait_until look_between_oracles
    read -r stacks images bss files <<<"$oracle"
    [ "$stacks" = null ] ||
        expect_between "$(figure .platform.ThreadStack.bytes)" $((stacks - slack / 4)) $((stacks + slack / 4)) ThreadStack
    # V8 maps a piece of its own code a second time. The tracker sees a file being mapped, and /proc sees code.
    expect_between "$(figure .platform.MMIO.bytes)" 0 $((files + slack)) MMIO
    expect_between "$(figure '.platform | .ProgramSize.bytes + .MMIO.bytes')" $((images + files - slack)) \
        $((images + files + bss + slack)) "ProgramSize with MMIO"
}

# without_privileges COMMAND...
without_privileges() {
    if [ "$EUID" = 0 ]; then
        setpriv --bounding-set=-all --inh-caps=-all "$@"
    else
        "$@"
    fi
}

terminal() {
    tmux -u -S tmux.sock "$@" 8>&- 9<&-
}

shows() {
    terminal capture-pane -p | grep -Eq -- "$1"
}

see() {
    (wait_until shows "$1") || fail "the screen was:"$'\n'"$(terminal capture-pane -p)"
}

# open_console TARGET REGEX: waits until the screen matches.
open_console() {
    need tmux
    terminal -f /dev/null new-session -d -x 160 -y 40 "llmtop $1; echo status \$?; exec cat"
    on_exit 'terminal kill-server'
    see "$2"
}
