#!/bin/bash
# The automatic tag sets on real processes, against the totals that probes/makers.c gives.
# shellcheck source=tests/segment/lib.sh
. "$SOURCE_DIR/tests/segment/lib.sh"

readonly MAKERS=$BUILD_DIR/tests/segment/probes/makers
readonly IN_LIBRARY=$((1000 * 1500 + 15 * MIB))

# expect_heap SET ROW BYTES BLOCKS
expect_heap() {
    expect_figure ".sets.$1[\"$2\"] | [.bytes, .blocks]" "[$3,$4]"
}

# expect_mapped SET ROW RESIDENT RESERVED COUNT
expect_mapped() {
    expect_figure ".platform_sets.$1[\"$2\"] | [.bytes, .reserved, .blocks]" "[$3,$4,$5]"
}

expect_sets_add_up() {
    expect_figure '[.sets[] | [(map(.bytes) | add), (map(.blocks) | add)]] | unique' \
        "$(figure '[.default.Heap | [.bytes, .blocks]]')"
    expect_figure '[.platform_sets[] | map(.bytes) | add // 0] | unique' "$(figure '[.default.Mappings.bytes]')"
}

expect_modules() {
    expect_heap Modules makers "$1" "$2"
    expect_heap Modules libdepot.so "$IN_LIBRARY" 1003
    expect_mapped Modules makers "$MIB" $((4 * MIB)) 1
    expect_mapped Modules libdepot.so $((6 * MIB)) $((16 * MIB)) 1
    expect_sets_add_up
}

expect_the_loaders_work() {
    expect_heap Threads loader "$IN_LIBRARY" 1003
    expect_heap Sizes 1K-2K 1500000 1000
    expect_heap Sizes 4M-8M $((15 * MIB)) 3
    expect_mapped Threads loader $((6 * MIB)) $((16 * MIB)) 1
    expect_mapped Sizes 8M-16M $((6 * MIB)) $((16 * MIB)) 1
    expect_sets_add_up
}

# Starting a thread makes libc allocate its table of thread-local storage, in the program's name.
expect_known_totals() {
    local table
    table=$(figure '.default.Untagged.bytes - 4000000')
    expect_between "$table" 1 1024 "libc's table"
    expect_modules $((4000000 + table)) 100001
    expect_the_loaders_work
    expect_heap Threads makers $((4000000 + table)) 100001
    expect_heap Sizes 33-64 4000000 100000
}

start_with_all_sets() {
    start_probe "$MAKERS" "$1" -LLM -LLMTAGSETS=Threads,Sizes
}

kill_probe() {
    echo >&8
    wait "$probe_job" 2>/dev/null || expect_equal $? 137 status
}

test_modules_threads_and_sizes_are_exact_and_outlive_the_process() {
    start_with_all_sets known
    tell_probe load
    look
    expect_known_totals
    kill_probe
    look
    expect_figure .state dead
    expect_known_totals
}

test_a_set_that_is_switched_on_later_has_the_rest_in_earlier() {
    start_probe "$MAKERS" known -LLM
    look
    expect_figure '[.sets, .platform_sets | keys]' '[["Functions","Modules"],["Functions","Modules"]]'
    llmtop exec "$probe" 'tagset threads on' 'tagset sizes on' >/dev/null
    tell_probe load
    look
    expect_the_loaders_work
    expect_heap Threads '(earlier)' 4000000 100000
    expect_heap Sizes '(earlier)' 4000000 100000
    expect_mapped Threads '(earlier)' "$MIB" $((4 * MIB)) 1
}

test_ten_thousand_neighbouring_mappings_are_told_apart() {
    local page
    page=$(getconf PAGESIZE)
    start_probe "$MAKERS" striped -LLM
    look
    expect_mapped Modules makers $((5000 * page)) $((20000 * page)) 5000
    expect_mapped Modules libdepot.so $((15000 * page)) $((20000 * page)) 5000
}

test_the_sets_of_a_busy_process_add_up_and_its_idle_library_stands_still() {
    start_with_all_sets busy
    for _ in {1..10}; do
        look
        expect_sets_add_up
        expect_between "$(figure '.sets.Modules["libdepot.so"].bytes')" $((63 * MIB)) $((65 * MIB)) libdepot.so
    done
}

test_a_recording_names_functions_after_their_library_has_gone() {
    cp "$BUILD_DIR/tests/segment/probes/.libs/libdepot.so" .
    start_probe env LD_PRELOAD="$LIBRARY $PWD/libdepot.so" "$MAKERS" known -LLM -LLMTAGSETS=Threads,Sizes
    tell_probe load
    look
    kill_probe
    llmtop record "$probe" -o game.llm
    rm libdepot.so
    probe=game.llm look
    expect_known_totals
    expect_mapped Functions depot_map $((6 * MIB)) $((16 * MIB)) 1
}

test_rules_give_the_same_tag_when_recording_when_opening_and_at_both() {
    echo 'module makers = Maker' >rules
    start_probe "$MAKERS" known -LLM
    tell_probe load
    llmtop record "$probe" -o plain.llm --count 50 --interval 0.001
    llmtop record "$probe" -o ruled.llm --count 50 --interval 0.001 --rules rules
    for target in 'plain.llm --rules rules' ruled.llm 'ruled.llm --rules rules'; do
        xargs llmtop dump --json <<<"$target" >dump.json
        expect_figure '.default.Maker | [.bytes, .blocks]' "$(figure '.sets.Modules.makers | [.bytes, .blocks]')"
        expect_figure '[.default.Maker.blocks, .default.Untagged.bytes, .platform.Maker.bytes]' "[100001,0,$MIB]"
        expect_sets_add_up
    done
}

test_each_set_gets_a_csv_file_and_a_group() {
    start_with_all_sets known
    llmtop csv "$probe" -o ue --count 1
    expect_equal "$(cd ue && printf '%s\n' * | cut -d_ -f1 | sort | xargs)" \
        "LLM LLMFunctions LLMModules LLMPlatform LLMPlatformFunctions LLMPlatformModules LLMPlatformSizes LLMPlatformThreads LLMSizes LLMThreads"
    expect_equal "$(cat ue/LLMPlatformModules_*)" $'makers,\n1.00,'
    llmtop csv "$probe" -o - --count 1 >long.csv
    expect_match "$(cat long.csv)" ',Sizes,33-64,4000000,4000000,100000$'
    expect_match "$(cat long.csv)" ",PlatformModules,makers,$MIB,$MIB,1$"
}

# Its heap may have had a spike by now, which a file of gaps would tell.
test_a_process_without_mappings_gets_no_files_for_them() {
    start_probe "$MAKERS" busy -LLM
    llmtop csv "$probe" -o ue --count 1
    expect_equal "$(cd ue && printf '%s\n' * | cut -d_ -f1 | grep -vx LLMGaps | sort | xargs)" \
        "LLM LLMFunctions LLMModules LLMPlatform"
}

run_tests
