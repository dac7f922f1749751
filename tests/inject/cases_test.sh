#!/bin/bash
# Every host case passes after a scan and an attach, which it waits for before its main. ROUNDS sets how many of each.
# shellcheck source=tests/inject/lib.sh
. "$SOURCE_DIR/tests/inject/lib.sh"

check_case() {
    local file=$1 extra=() plugin=() round rounds=${ROUNDS:-1}
    if [ "$file" = linked_jemalloc.c ]; then
        need_library libjemalloc.so.2
        extra=(-l:libjemalloc.so.2)
    fi
    if [ -f "$HERE/cases/plugins/$file" ]; then
        plugin=("$PWD/plugin.so")
        compile plugin.so "cases/plugins/$file" -DLLM_ENABLED=0 -shared -fPIC
    fi
    compile plain "cases/$file" -DLLM_ENABLED=0 "${extra[@]}" -ldl

    start_probe timeout -s KILL 120 env LD_PRELOAD="$PRELOADS/waiter.so" ./plain "${plugin[@]}"
    [ "${#extra[@]}" != 0 ] || scan
    [ "$file" != tight_rlimits.c ] || rounds=1 # its limit has room for one segment
    for ((round = 1; round < rounds; round++)); do
        attach
        scan
        llmtop detach "$probe"
    done
    attach
    scan
    tell_probe go on
    expect_equal "$REPLY" ok
    stop_probe
    expect_no_files
}

for path in "$HERE"/cases/*.c "$HERE"/cases/*.cpp; do
    file=${path##*/}
    eval "test_${file%.*}() { check_case $file; }"
done

run_tests
