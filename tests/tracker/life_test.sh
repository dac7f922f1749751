#!/bin/bash
# Switching on, forking and ending.
# shellcheck source=tests/tracker/lib.sh
. "$SOURCE_DIR/tests/tracker/lib.sh"

test_a_linked_tracker_is_off_until_asked() {
    start_probe "$PROBES/api" nothing -LLMX --LLM
    [ ! -e "$LLM_DIR" ] || fail "it made its folder"
    look
    expect_match "$(figure '.warnings[0]')" 'is not tracked; start it with -LLM'
}

test_switches_come_from_arguments_then_environment_then_file() {
    mkdir -m 700 "$LLM_DIR"
    printf '\xef\xbb\xbf# on, with both\r\n-llm\r\n-LLMTagSets=assets,ASSETCLASSES\r\n' >"$LLM_DIR/llm-options.txt"
    start_probe "$PROBES/api" nothing
    look
    expect_figure '.sets | keys - ["Modules", "Functions"]' '["AssetClasses","Assets"]'
    stop_probe

    export LLM_OPTIONS='LLM.LLMHeaderMaxSize=9 -llmtagsets=AssetClasses'
    start_probe "$PROBES/api" nothing
    look
    expect_figure '.sets | keys - ["Modules", "Functions"]' '["AssetClasses"]'
    stop_probe

    watch api nothing -LLMTAGSETS=Assets
    expect_figure '.sets | keys - ["Modules", "Functions"]' '["Assets"]'
    stop_probe

    start_probe "$PROBES/api" nothing -NoLLM
    expect_equal "$(segments)" 0 segments
}

test_a_bad_option_is_named_and_the_program_runs() {
    LLM_OPTIONS='-LLM LLM.LLMWriteInterval=soon' expect_status 0 "$PROBES/life" by_exit
    expect_match "$(cat err)" "^libllm: bad option 'LLM.LLMWriteInterval=soon': it needs seconds"
    expect_status 0 "$PROBES/life" by_exit -LLM -LLMTAGSETS=Asets
    expect_match "$(cat err)" 'the tag sets are Assets'
}

test_preloading_switches_it_on() {
    start_probe env LD_PRELOAD="$LIBRARY" bash -c 'echo $$; read -r || true'
    look
    expect_figure '[.program, .state, .default.Untagged.bytes > 0, .warnings]' '["bash","live",true,[]]'
}

test_a_program_that_links_another_file_of_the_library_is_tracked_once() {
    cp "$LIBRARY" libllm.so.0
    start_probe env LD_PRELOAD="$PWD/libllm.so.0" "$PROBES/api" nothing
    look
    expect_equal "$(segments)" 1 segments
    expect_tag Some "$MIB" 1
    expect_figure .warnings '[]'
    expect_no_match "$(figure .allocator)" libllm
}

test_llm_init_starts_late_and_says_so() {
    start_probe "$PROBES/api" init_from_code
    look
    expect_tag Early 123 1
    expect_figure '.sets | keys - ["Modules", "Functions"]' '["Assets"]'
    expect_match "$(figure '.warnings[]')" llm_init
}

test_without_a_folder_it_says_so_and_the_program_runs() {
    touch file
    LLM_DIR=$PWD/file/segments expect_status 0 "$PROBES/api" nothing -LLM </dev/null
    expect_match "$(cat err)" "^libllm: not tracking: .*file/segments.*Not a directory.*LLM_DIR"
}

test_every_way_out_leaves_no_file() {
    local way
    for way in exit _exit quick_exit pthread_exit daemon exec exec_with_environment; do
        "$PROBES/life" "by_$way" -LLM | cat # the pipe stays open until a daemon has ended
        expect_equal "$(segments)" 0 "segments after $way"
    done
}

test_a_failed_exec_keeps_the_figures() {
    watch life failed_exec
    expect_tag Kept $((MIB + 100)) 2
    expect_figure '[.state, .warnings]' '["live",[]]'
    stop_probe
    expect_equal "$(segments)" 0 segments
}

test_a_child_of_vfork_leaves_its_parents_file_alone() {
    watch life vfork_child_exits
    expect_figure .state live
}

expect_separate_figures() {
    watch life "$1"
    expect_tag Before $((3 * MIB + 5)) 2
    expect_tag Child 70 1
    expect_figure '[.default.Parent, .platform.Mapped.reserved, .platform.External.bytes]' "[null,$((2 * MIB)),4000]"
    expect_losses '{}'
    probe=$probe_job look
    expect_tag Before 105 2
    expect_tag Parent 900 1
    expect_figure .default.Child null
    stop_probe
    expect_equal "$(segments)" 0 segments
}

test_a_forked_child_starts_from_the_figures_at_the_fork() {
    expect_separate_figures by_fork
}

test_so_does_the_child_of_a_raw_clone() {
    expect_separate_figures by_clone
}

# column FILE NAME
column() {
    awk -F, -v name="$2" 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) at = i; next } at { print $at }' "$1" | xargs
}

has_rows() {
    [ "$(cat Saved/Profiling/LLM/LLM_Pid*.csv 2>/dev/null | wc -l)" -gt 3 ]
}

test_llmcsv_writes_the_engines_files_until_exit() {
    start_probe "$PROBES/scopes" -llmcsv -LLMTAGSETS=Assets LLM.LLMWriteInterval=0.05
    wait_until has_rows
    look
    expect_tag Outer $((7 * MIB)) 2
    expect_losses '{}'
    stop_probe
    cd Saved/Profiling/LLM
    expect_match "$(column LLM_Pid"$probe"_*.csv Outer)" ' 7\.00$'
    expect_match "$(column LLMPlatform_Pid"$probe"_*.csv Terrain)" ' 8\.00$'
    expect_match "$(column LLMAssets_Pid"$probe"_*.csv /Game/Hero)" ' 4\.00$'
}

test_llmcsv_with_interval_0_writes_every_frame() {
    "$PROBES/life" five_frames -LLMCSV=out LLM.LLMWriteInterval=0
    expect_equal "$(column out/LLM_Pid*.csv Frames)" '1.00 2.00 3.00 4.00 5.00 5.00'
}

test_llmcsv_lets_every_way_out_end_with_a_row() {
    local way
    for way in _exit pthread_exit exec; do
        timeout 30 "$PROBES/life" "by_$way" "-LLMCSV=$way"
        expect_match "$(column "$way"/LLMPlatform_Pid*.csv Total)" '[0-9]\.[0-9][0-9]$'
    done
    expect_equal "$(segments)" 0 segments
}

run_tests
