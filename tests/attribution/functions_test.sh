#!/bin/bash
# Which function is charged, how well samples tell that, and collapsed stacks.

# shellcheck source=tests/symbols/common.sh
source "$SOURCE_DIR/tests/symbols/common.sh"

flamegraph=/usr/share/perl5/Devel/NYTProf/flamegraph.pl

test_sampled_functions_are_within_their_stated_error() {
    start_shop
    tell_each small medium churn large direct
    look "$probe"
    expect_estimate .sets.Functions keep_small 4800000
    expect_estimate .sets.Functions keep_medium 6000000
    expect_estimate .sets.Functions keep_large 3000000
    expect_estimate .sets.Functions churn 7500000
    expect_between "$(ask .sets.Functions.churn.allocated)" 12000000 18000000 "what churn ever allocated"
    expect_exact .sets.Functions keep_direct 500000
    expect_no_match "$(ask '.sets.Functions | to_entries[] | select(.value.bytes > 0).key')" xmalloc
    expect_functions_add_up
}

test_recorded_stacks_make_functions_exact() {
    save a.llm --stacks '*' shop small medium churn large
    look a.llm
    expect_exact .sets.Functions keep_small 4800000
    expect_exact .sets.Functions keep_medium 6000000
    expect_exact .sets.Functions keep_large 3000000
    expect_exact .sets.Functions churn 7500000
    expect_equal "$(ask '.sets.Functions.churn | "\(.blocks) \(.allocated)"')" "75000 15000000"
    expect_functions_add_up
}

test_a_quarter_of_a_million_stacks_are_all_kept() {
    need cc
    cc -O0 -o maze "$probes/maze.c"
    save a.llm --stacks '*' ./maze
    look a.llm
    expect_exact .sets.Functions east $((8 << 17))
    expect_equal "$(llmtop stacks a.llm | grep -c ';main;turn;.* 8$')" $((1 << 18)) "stacks"
}

test_a_function_keeps_one_row_before_and_after_the_stacks() {
    start_shop
    tell_each medium small direct
    llmtop exec "$probe" 'stacks Untagged' >/dev/null
    tell_each medium
    for state in on off; do
        [ $state = on ] || llmtop exec "$probe" 'stacks off' >/dev/null
        look "$probe"
        expect_estimate .sets.Functions keep_medium 12000000
        expect_exact .sets.Functions keep_direct 500000
        expect_no_match "$(functions)" 'no stack'
        expect_match "$(llmtop stacks "$probe")" '^Untagged;(_start|.stack cut short.);.*;keep_medium 6000000$'
        expect_match "$(llmtop stacks "$probe")" 'no stack.* 500000$'
        expect_functions_add_up
    done
    tell_each direct
    look "$probe"
    expect_exact .sets.Functions keep_direct 1000000
}

test_alloc_fn_looks_through_another_wrapper() {
    save a.llm shop obtained
    look a.llm
    expect_exact .sets.Functions obtain 700000
    look a.llm --alloc-fn nothing --alloc-fn 'obt*n'
    expect_equal "$(ask .sets.Functions.keep_obtained.bytes)" 700000
    expect_no_match "$(functions)" '^obtain$'
}

test_mappings_have_functions_of_their_own() {
    start_shop
    tell_each map
    look "$probe"
    expect_equal "$(ask '.platform_sets.Functions.map_terrain | "\(.bytes) \(.reserved)"')" "1048576 4194304"
    expect_no_match "$(functions)" map_terrain
    expect_match "$(llmtop stacks "$probe" --platform)" '^Untagged;.*;main;obey;map_terrain 1048576$'
}

test_redis_shows_its_list_and_string_functions() {
    need redis-server redis-benchmark
    llmtop run --headless redis-server --port 0 --unixsocket r.sock --save '' --pidfile r.pid >log &
    on_exit "kill $!; wait"
    wait_until test -S r.sock -a -s r.pid
    redis-benchmark -s r.sock -t lpush,set -n 100000 -r 100000 -d 20 -P 32 -q >/dev/null
    look "$(cat r.pid)"
    expect_match "$(functions | head -n 5)" '^(lp|quicklist|ziplist)'
    expect_match "$(functions | head -n 5)" '^create.*StringObject$'
    expect_no_match "$(functions | head -n 10)" 'alloc|sds'
    expect_functions_add_up
}

need_demangler() {
    grep -q '^LIBIBERTY_LIBS = .' "$BUILD_DIR/Makefile" || skip "this build cannot demangle"
}

test_long_names_that_differ_late_are_different_rows() {
    need_demangler
    save a.llm long_names
    look a.llm
    ask '.sets.Functions | to_entries[] | "\(.value.bytes) \(.key)"' >rows
    expect_match "$(cat rows)" '^100000 load_the_next.*\.\.\..*_meshes #[0-9a-f]{8}$'
    expect_match "$(cat rows)" '^200000 load_the_next.*\.\.\..*_sounds #[0-9a-f]{8}$'
    expect_match "$(cat rows)" '^300000 engine::fill<engine::a_skinned_mesh_[a-z_]*, 300000>$'
    expect_match "$(cat rows)" '^400000 engine::fill<engine::a_streamed_sound_[a-z_]*, 400000>$'
    expect_match "$(cat rows)" '^500000 engine::fill<\.\.\.> #[0-9a-f]{8}$'
    expect_match "$(cat rows)" '^600000 engine::fill<\.\.\.> #[0-9a-f]{8}$'
    expect_match "$(cat rows)" '^700000 engine::alone<\.\.\.>$'

    echo 'function engine::fill = Filled' >rules
    look a.llm --rules rules
    expect_equal "$(ask .default.Filled.bytes)" 1800000
}

test_a_cxx_program_shows_its_own_functions() {
    need_demangler
    local margin terrain='.sets.Functions["game::world::load_terrain"]'
    for program in containers containers_plain; do
        save a.llm $program
        look a.llm
        expect_equal "$(functions | head -n 3 | sort | xargs)" \
            "game::pool<int>::grow game::world::load_terrain game::world::name_actors" "$program's largest"
        # libc++ allocates for all types in one function, so there the figure is an estimate.
        margin=$((100000 + 6 * $(ask "$terrain.error // 0")))
        expect_between "$(ask "$terrain.bytes")" $((4000000 - margin)) $((4000000 + margin))
    done
}

test_collapsed_stacks_run_from_the_tag_to_the_function() {
    save a.llm --stacks Untagged shop medium direct
    look a.llm
    llmtop stacks a.llm -o bytes.txt
    expect_match "$(cat bytes.txt)" '^Untagged;.*;main;obey;keep_medium 6000000$'
    expect_equal "$(awk '{ sum += $NF } END { print sum }' bytes.txt)" "$(ask .default.Heap.bytes)" "the sum"
    expect_match "$(llmtop stacks a.llm --blocks)" ';keep_medium 6000$'

    printf 'function keep_direct = Shop/Aisle;level 7\n' >rules
    expect_match "$(llmtop stacks a.llm --rules rules --tag Shop)" '^Shop;Aisle\\x3blevel\\x207;.*;keep_direct 500000$'
    expect_equal "$(llmtop stacks a.llm --rules rules --tag Shop | wc -l)" 1 "lines under Shop"
}

test_a_program_with_frame_pointers_has_whole_stacks() {
    save a.llm --stacks Untagged shop_framed medium
    expect_match "$(llmtop stacks a.llm)" '^Untagged;.*;main;obey;keep_medium 6000000$'
    save a.llm shop_framed medium
    expect_match "$(llmtop stacks a.llm)" '^Untagged;.*;main;obey;keep_medium [0-9]+$'
}

test_flamegraph_pl_renders_them() {
    need perl
    [ -f "$flamegraph" ] || need flamegraph.pl
    save a.llm shop medium direct
    printf 'function keep_direct = a;b 7\n' >rules
    llmtop stacks a.llm --rules rules 2>said | perl "$flamegraph" --countname bytes >graph.svg 2>complaints
    expect_equal "$(cat complaints)" ""
    expect_match "$(cat said)" 'estimated from samples'
    expect_match "$(cat graph.svg)" '<title>keep_medium \(6,000,000 bytes'
    expect_match "$(cat graph.svg)" '<title>a\\x3bb\\x207 \(500,000 bytes'
}

test_stacks_refuses_what_it_cannot_do() {
    save a.llm shop direct
    expect_status 2 llmtop stacks a.llm --tag Nope
    expect_match "$(cat err)" "no heap tag 'Nope'"
    expect_status 2 llmtop stacks a.llm -o ./a.llm
    expect_match "$(cat err)" "is the target itself"
    expect_status 2 llmtop stacks a.llm -o /dev/full
    expect_status 2 llmtop stacks a.llm -o missing/out
    expect_status 2 llmtop run --headless --stacks 'a"b' true
    look a.llm
}

test_stacks_says_that_a_process_is_not_tracked() {
    expect_status 2 llmtop stacks $$
    expect_match "$(cat err)" "process $$ is not tracked.*'llmtop run -- PROGRAM'"
}

test_run_takes_all_six_tag_sets() {
    save a.llm --tagsets assets,AssetClasses,Threads,Sizes,Modules,Functions shop thread 2>said
    expect_equal "$(cat said)" ""
    look a.llm
    expect_equal "$(ask '.sets | keys | join(" ")')" "AssetClasses Assets Functions Modules Sizes Threads"
}

run_tests
