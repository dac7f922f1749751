# shellcheck shell=bash
# What the tests of 'llmtop trace' share.

# shellcheck source=tests/frames/lib.sh
source "$SOURCE_DIR/tests/frames/lib.sh"

check_trace() {
    need python3
    python3 "$SOURCE_DIR/tests/export/trace/check_trace.py" "$1"
}

# trace TARGET [OPTION]...: leaves trace.json, llmtop's messages in err, and what the checker saw in drawn.
trace() {
    expect_status 0 llmtop trace "$@" -o trace.json
    check_trace trace.json >drawn
}

# expect_drawn LINE...
expect_drawn() {
    local line
    for line; do
        grep -Fxq -- "$line" drawn || fail "no '$line' in:"$'\n'"$(grep "^${line%% *}" drawn | head -40)"
    done
}

# count_drawn REGEX
count_drawn() {
    grep -Ec -- "$1" drawn || true
}
