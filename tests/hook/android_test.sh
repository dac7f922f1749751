#!/bin/bash
# What bionic does differently, each by a stand-in with the same mechanism. cases/loader_lock.c holds the loader's lock,
# and tests/remote/android_test.sh the policy that refuses hard links.
# shellcheck source=tests/hook/lib.sh
. "$SOURCE_DIR/tests/hook/lib.sh"

# build_app [NAME]
build_app() {
    compile libc-bionic.so probes/bionic.c -shared -fPIC -ldl
    compile "${1:-app}" probes/app.c -Wl,--no-as-needed "${WITH_TRACKER[@]}" "$PWD/libc-bionic.so"
}

test_what_libc_maps_is_the_heap_or_a_stack_and_not_the_programs() {
    build_app
    observe ./app threads
    expect_between "$(figure .platform.FMalloc.bytes)" $((32 * MIB)) $((33 * MIB)) FMalloc
    expect_between "$(figure .default.FMallocUnused.bytes)" 0 "$MIB" FMallocUnused
    expect_between "$(figure .platform.ThreadStack.bytes)" $((2 * MIB)) $((5 * MIB / 2)) ThreadStack
    expect_figure .default.Mappings.bytes $((4 * MIB))
    expect_between "$(figure .platform.Untracked.bytes)" 0 $((MIB / 4)) Untracked
    expect_losses '{}'
}

test_an_app_is_named_by_its_package() {
    build_app app_process64
    observe ./app_process64 threads --application --nice-name=com.example.a_long_name:remote
    expect_figure .program com.example.a_long_name:remote
    stop_probe
    mv app_process64 launcher
    observe ./launcher threads --nice-name=other
    expect_figure .program launcher
}

test_errors_reach_the_log() {
    build_app
    touch taken
    LLM_DIR=$PWD/taken LLM_OPTIONS='-LLM -LLMWHAT' ./app threads </dev/null &>/dev/null
    expect_match "$(cat logcat)" "^<3>libllm: bad option '-LLMWHAT'"
    expect_match "$(cat logcat)" "^<3>libllm: not tracking: cannot make a segment in '$PWD/taken'"
}

test_so_does_the_first_csv_row_that_is_lost() {
    build_app
    start_probe ./app threads -LLMCSV=csv LLM.LLMWriteInterval=0.01 2>err
    wait_until grep -qr Total csv
    prlimit --pid "$probe" --fsize=1000
    wait_until test -s logcat
    stop_probe
    expect_match "$(cat logcat)" '^<3>libllm: cannot write .*csv: File too large'
    expect_equal "$(wc -l <logcat) $(wc -c <err)" '1 0' "lines in the log, and bytes on standard error"
}

test_the_last_thread_removes_the_segment_where_no_exit_handler_runs() {
    build_app
    for _ in {1..20}; do
        ./app no_exit_handlers -LLM
        expect_no_files
    done
    [ -d "$LLM_DIR" ] || fail "the tracker stayed off"
}

test_the_library_without_hooks_outlives_a_plugin_where_nodelete_is_ignored() {
    local probes=../tracker/probes library=libllm-nohooks.so.0
    need perl
    perl -0777 -pe 's/(\xfb\xff\xff\x6f\0\0\0\0)\x09/$1\x01/' "$BUILD_DIR/.libs/$library" >"$library"
    expect_match "$(readelf --dynamic "$library")" 'FLAGS_1.*Flags: NOW$'
    compile loader "$probes/loader.c" -ldl
    compile engine.so "$probes/engine.c" -shared -fPIC "./$library" -Wl,-rpath,"$PWD"
    start_probe ./loader ./engine.so -LLM
    tell_probe unload, load again and free
    look
    expect_tag Engine/Objects $((6 * MIB + 400)) 7
    stop_probe
    expect_no_files
}

run_tests
