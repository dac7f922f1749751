# shellcheck shell=bash
# Sourced by the tests of a scan.

# shellcheck source=tests/support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"
export PATH=$BUILD_DIR/tests/scan:$PATH

# shellcheck disable=SC2034 # read by the tests
LEAK_LINE=lost_and_kept.c:$(grep -n '/\* the leak' "$SOURCE_DIR/tests/scan/lost_and_kept.c" | cut -d : -f 1)

# tell_each WORD...
tell_each() {
    local word
    for word; do
        tell_probe "$word"
    done
}

# With two messages of 1,000 bytes lost, and three kept.
start_tracked() {
    start_probe llmtop run --headless --stacks '*' -- lost_and_kept
    tell_each lose lose keep keep keep
}

start_untracked() {
    start_probe lost_and_kept
    tell_each lose lose keep keep keep
}

# installed_library NAME: its path.
installed_library() {
    local path
    path=$(/sbin/ldconfig -p | awk -v name="$1" 'index($1, name ".so") == 1 && !found++ { print $NF }')
    [ -n "$path" ] || need "$1"
    echo "$path"
}

expect_80_columns() {
    expect_no_match "$1" '^.{81}'
}

# In the folder "outputs": as text, as hexadecimal bytes, or as a word.
expect_no_secret() {
    local secret=hunter2hunter2 word
    word=$(printf %s "${secret:0:8}" | od -An -t x8 | tr -d ' ')
    ! grep -rlaiE "${secret:0:7}|$word|$((16#$word))|$(printf %s "${secret:0:7}" | od -An -t x1 | tr -d ' ')" outputs ||
        fail "the secret is in those files"
}
