#!/bin/bash
# An Android app as a reader meets it. Kernels need not let a mapping be named, so the names are laid over a real smaps.
# shellcheck source=tests/segment/lib.sh
. "$SOURCE_DIR/tests/segment/lib.sh"

readonly PACKAGE=com.example.longwinded.game

# as_on_a_phone COMMAND...: in its eyes the probe has 12 MiB of Java heap, and 16 MiB mapped by the GPU's driver.
as_on_a_phone() {
    {
        printf '%s\n' '12c00000-14c00000 rw-p 00000000 00:00 0    [anon:dalvik-main space (region space)]' 'Rss: 12288 kB' \
            '20000000-21000000 rw-s 00041000 00:10 9    /dev/mali0' 'Rss: 0 kB' 'VmFlags: rd wr sh pf io de dd '
        cat "/proc/$probe/smaps"
    } >smaps
    # shellcheck disable=SC2016 # for the inner shell
    unshare --mount sh -c 'mount --bind smaps "/proc/$0/smaps" && exec "$@"' "$probe" "$@"
}

test_the_rows_reach_every_output() {
    unshare --mount true 2>/dev/null || skip "cannot make a mount namespace"
    start_probe env LD_PRELOAD="$BUILD_DIR/.libs/libllm.so" "$RSS_GAP"
    llmtop record "$probe" -o before.llm --count 1
    as_on_a_phone llmtop record "$probe" -o app.llm --count 1
    as_on_a_phone llmtop csv "$probe" -o files --count 1
    for target in app.llm files/LLM_*; do
        expect_equal "$(llmtop dump --json "$target" | jq -c '[.default, .platform | .DalvikHeap | .bytes, .kind]')" \
            "[$((12 * MIB)),\"resident\",$((12 * MIB)),\"resident\"]"
    done
    expect_status 0 env LC_ALL=C llmtop exec app.llm 'stat llmplatform'
    expect_match "$(cat out)" 'DalvikHeap +12\.00'
    expect_match "$(cat out)" '^\[[#=mpfs]+a+\.*\]'
    expect_match "$(llmtop diff before.llm app.llm)" '\+12\.00 MiB +0 B +12\.00 MiB .* DalvikHeap'
    llmtop report app.llm -o report.html
    grep -q DalvikHeap report.html || fail "the report lacks the row"
    expect_status 1 llmtop check app.llm --budget DalvikHeap=11M
    expect_status 2 llmtop check app.llm --budget GfxDev=1G
    expect_match "$(cat out err)" "GPU driver's mappings"
}

test_an_untracked_app_has_them_too() {
    unshare --mount true 2>/dev/null || skip "cannot make a mount namespace"
    start_probe "$RSS_GAP"
    expect_equal "$(as_on_a_phone llmtop dump --json "$probe" | jq -c '.platform | [.DalvikHeap.bytes, .GfxDev.incomplete != null]')" \
        "[$((12 * MIB)),true]"
}

expect_program() {
    look
    expect_figure .program "$1"
}

# start_shell FILE TITLE SCRIPT ARGUMENT...: a copy of bash runs the script, and then waits.
start_shell() {
    cp "$BASH" "$1"
    # shellcheck disable=SC2016 # for the inner shell
    start_probe bash -c 'exec -a "$1" "$0" -c "$2; echo \$\$; read" "${@:3}"' "./$1" "${@:2}"
}

test_an_app_that_is_starting_is_named_by_its_nice_name() {
    start_shell app_process64 /system/bin/app_process64 : /system/bin --application "--nice-name=$PACKAGE:render"
    expect_program "$PACKAGE:render"
}

test_a_running_app_is_named_by_its_title() {
    start_shell app_process64 "$PACKAGE" 'printf main >/proc/self/comm'
    expect_program "$PACKAGE"
}

test_the_tail_of_a_package_is_completed() {
    start_shell hidden "$PACKAGE" "printf ${PACKAGE: -15} >/proc/self/comm"
    expect_program "$PACKAGE"
}

test_other_programs_keep_the_kernels_name() {
    start_shell server 'server: worker' : --nice-name=other
    expect_program server
}

run_tests
