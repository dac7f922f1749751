#!/bin/bash
# Every program in cases/, in each way that it can meet the tracker. A file of the same name in cases/plugins/ is built
# as a shared library, whose path is the case's argument.
# shellcheck source=tests/hook/lib.sh
. "$SOURCE_DIR/tests/hook/lib.sh"

declare -A libraries=([linked_jemalloc]=libjemalloc.so.2)

# The losses that a case may provoke.
declare -A provoked=(
    [chdir_clearenv]='"Children"'                       # it forks when it can open no file
    [tight_rlimits]='"Blocks","UnknownFrees","Records"' # it leaves the tracker no address space
)

# What libc, the loader and libstdc++ keep until the end. The least that a case churns is 100 blocks and 140 KB.
readonly KEPT_BLOCKS=30 KEPT_BYTES=100000

expect_ok() {
    expect_status 0 timeout -s KILL 120 "$@" </dev/null
    expect_equal "$(cat out)" ok "the output of '$*'"
    expect_no_files
}

# expect_counted NAME COMMAND...
expect_counted() {
    # Each stack that glibc keeps for a later thread would keep a block too.
    GLIBC_TUNABLES=glibc.pthread.stack_cache_size=0 expect_ok llmtop run --headless "${options[@]}" --save run.llm -- "${@:2}"
    probe=run.llm look --process "${2#./}*"
    expect_figure .state exited
    expect_figure "[.losses | to_entries[] | select(.value > 0).key] - [${provoked[$1]:-}]" '[]'
    expect_figure '.warnings | map(select(test("resident memory was not measured") | not)) | length' \
        "$(figure '[.losses[] | select(. > 0)] | length')"
    expect_between "$(figure .default.Heap.blocks)" 0 "$KEPT_BLOCKS" "blocks at exit"
    expect_between "$(figure .default.Heap.bytes)" 0 "$KEPT_BYTES" "bytes at exit"
}

check_case() {
    local file=$1 name=${1%.*} extra=() plugin=() options=()
    if [ -n "${libraries[$name]:-}" ]; then
        need_library "${libraries[$name]}"
        extra=("-l:${libraries[$name]}")
    fi
    if [ -f "$HERE/cases/plugins/$file" ]; then
        plugin=("$PWD/plugin.so")
        compile plugin.so "cases/plugins/$file" -DLLM_ENABLED=0 -shared -fPIC
    fi
    compile plain "cases/$file" -DLLM_ENABLED=0 "${extra[@]}" -ldl
    compile linked "cases/$file" "${WITH_TRACKER[@]}" "${extra[@]}" -ldl

    expect_ok ./linked "${plugin[@]}"
    [ ! -e "$LLM_DIR" ] || fail "the tracker was on unasked"
    LLM_OPTIONS=-LLM expect_ok ./linked "${plugin[@]}"
    [ -d "$LLM_DIR" ] || fail "the tracker stayed off: $(cat err)"

    expect_counted "$name" ./plain "${plugin[@]}"
    expect_counted "$name" ./linked "${plugin[@]}"
    if grep -q 'churn(' "$HERE/cases/$file"; then
        expect_tag Churn 0 0
    fi
    if [ -e "$BUILD_DIR/.libs/libllm-graphics.so" ]; then
        options=(--graphics) # and so --cpu
        expect_counted "$name" ./plain "${plugin[@]}"
    fi
}

for path in "$HERE"/cases/*.c "$HERE"/cases/*.cpp; do
    file=${path##*/}
    eval "test_${file%.*}() { check_case $file; }"
done

run_tests
