# shellcheck shell=bash
# What the tracker's shell tests share.

# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"

readonly PROBES=$BUILD_DIR/tests/tracker/probes
# shellcheck disable=SC2034 # read by the tests
readonly MIB=1048576 LIBRARY=$BUILD_DIR/.libs/libllm.so.0
MIMALLOC=libmimalloc.so.2
# shellcheck disable=SC2034 # read by the tests
! compgen -G '/usr/lib/*/libmimalloc.so.3' >/dev/null || MIMALLOC=libmimalloc.so.3

# Takes the snapshot of $probe that the following checks read.
# look [OPTION]...
# shellcheck disable=SC2120 # most callers have no option
look() {
    llmtop dump --json "$@" "$probe" >dump.json || return
    [ -z "${EMULATED:-}" ] || forgive_the_emulators_memory
}

forgive_the_emulators_memory() {
    jq '.warnings -= [.warnings[] | select(test("has no known owner"))]' dump.json >forgiven.json
    mv forgiven.json dump.json
}

# watch PROBE ARG...: starts it, tracked, and looks at it.
watch() {
    start_probe "$PROBES/$1" "${@:2}" -LLM
    look
}

figure() {
    jq -cr "$1" dump.json
}

# expect_figure FILTER VALUE
expect_figure() {
    expect_equal "$(figure "$1")" "$2" "$1"
}

# expect_tag NAME BYTES BLOCKS
expect_tag() {
    expect_figure ".default[\"$1\"] | [.bytes, .blocks]" "[$2,$3]"
}

# expect_losses JSON: the losses that are not zero.
expect_losses() {
    expect_figure '.losses | with_entries(select(.value != 0))' "$1"
}

segments() {
    find "$LLM_DIR" -name '*.llmseg*' 2>/dev/null | wc -l
}

# for_each_compiler COMMAND...: runs it for C11 and C++17, under GCC and Clang. It builds with `compile`.
for_each_compiler() {
    need gcc g++ clang clang++
    local compiler
    for compiler in 'gcc -std=c11' 'g++ -std=c++17 -xc++' 'clang -std=c11' 'clang++ -std=c++17 -xc++'; do
        echo "    $compiler"
        "$@"
    done
}

# compile PROBE FLAG...
compile() {
    $compiler -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wundef -Werror -I"$SOURCE_DIR/include" \
        "$SOURCE_DIR/tests/tracker/probes/$1" "${@:2}"
}
