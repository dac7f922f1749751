# shellcheck shell=bash
# What the tests of trees share.

# shellcheck source=tests/tracker/lib.sh
. "$SOURCE_DIR/tests/tracker/lib.sh"

readonly PREFORK=$BUILD_DIR/tests/source/probes/prefork

# start_server WORKERS
start_server() {
    start_probe env LD_PRELOAD="$LIBRARY" "$PREFORK" "$1"
}

# look_at_tree [TARGET]
look_at_tree() {
    llmtop dump --json --tree "${1:-$probe}" >dump.json
}

family_of() {
    local child
    echo "$1"
    for child in $(pgrep -P "$1"); do
        family_of "$child"
    done
}

kernels_pss() {
    local pid
    for pid in $(family_of "$1"); do
        cat "/proc/$pid/smaps_rollup"
    done | awk '/^Pss:/ { sum += $2 } END { printf "%.0f", sum * 1024 }'
}

# Other programs come and go, and take their share of libc, so the kernel is asked before and after.
total_is_the_kernels() {
    local before after
    before=$(kernels_pss "$1") && look_at_tree "$1" && after=$(kernels_pss "$1") || return
    echo "    the kernel has $before and $after, and Total is $(figure .platform.Total.bytes)" >&2
    jq -e ".platform.Total.bytes | [. / ($before, $after) - 1 | fabs] | max < 0.02" dump.json >/dev/null
}

expect_rows_to_add_up() {
    expect_figure '[.default, .summary, .platform | .Total.bytes - .TrackedTotal.bytes - .Untracked.bytes]' '[0,0,0]'
    expect_figure '[.default, .summary, .platform | .TrackedTotal.bytes -
        ([to_entries[] | select((.key | contains("/") | not) and (.value.kind | IN("tag", "resident"))).value.bytes] | add)]' '[0,0,0]'
    expect_figure '[.default.Heap.bytes - ([.sets["Modules", "Functions"] | [.[].bytes] | add] | .[])]' '[0,0]'
    expect_figure '.platform.Total.bytes - ([.processes[].pss] | add)' 0
}
