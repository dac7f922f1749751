#!/bin/bash
# The headers of stats, commands and assets under each compiler and language: on, off, and compiled out.
# shellcheck source=tests/tracker/lib.sh
. "$SOURCE_DIR/tests/tracker/lib.sh"

readonly COMMITS='| ready stale pending' LINK=(-L"${LIBRARY%/*}" -lllm "-Wl,-rpath,${LIBRARY%/*}")

test_an_argument_is_evaluated_only_if_it_is_used() {
    for_each_compiler evaluates_what_it_uses
}

evaluates_what_it_uses() {
    compile every_stat.c -o program "${LINK[@]}"
    expect_equal "$(./program -LLM)" "condition name amount verbose-accumulator detail $COMMITS"
    expect_equal "$(./program -LLM -LLMSTATS=Verbose,-Quick)" \
        "condition verbose-counter verbose-accumulator detail $COMMITS"
    expect_equal "$(./program)" "condition verbose-accumulator $COMMITS" "with the tracker off"
}

test_without_stats_only_commands_tags_and_assets_are_left() {
    for_each_compiler leaves_out_stats
}

leaves_out_stats() {
    compile every_stat.c -DLLM_STATS_ENABLED=0 -o program "${LINK[@]}"
    expect_equal "$(./program -LLM)" "$COMMITS"
    expect_no_match "$(nm program)" 'llm_(stat|cycle|switches)'
    expect_match "$(nm program)" 'U llm_command_enter'
}

test_compiled_out_they_need_no_library_and_a_commit_still_answers() {
    for_each_compiler needs_no_library
}

needs_no_library() {
    compile every_stat.c -DLLM_ENABLED=0 -o program
    expect_equal "$(./program -LLM)" "$COMMITS"
    expect_no_match "$(nm program)" llm_
}

test_a_removed_group_leaves_no_name_and_no_call() {
    for_each_compiler removes_the_group
}

removes_the_group() {
    compile one_group.c -DMODE=LLM_GROUP_VERBOSE -O2 -c -o kept.o
    expect_match "$(strings -a kept.o)" SecretCounter
    expect_match "$(nm -u kept.o)" llm_cycle_enter
    compile one_group.c -DMODE=LLM_GROUP_REMOVED -O2 -c -o removed.o
    expect_no_match "$(strings -a removed.o)" 'Secret|llm_'
    expect_no_match "$(nm removed.o)" 'llm_|costly'
}

run_tests
