#!/bin/bash
# llmtop pprof, read by the real 'go tool pprof'.

# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"
PATH=$PATH:${UNPACKED_DIR:-$BUILD_DIR/unpacked}/usr/lib/go-1.19/bin

readonly PROGRAM=$BUILD_DIR/tests/export/orders SOURCE=$SOURCE_DIR/tests/export/orders.c

pprof() {
    need go jq
    GOTOOLCHAIN=local go tool pprof -nodefraction=0 "$@"
}

# top TYPE [OPTION]...: each function's own value, its value with its callees, and its name.
top() {
    local unit=bytes
    [[ $1 != *_objects ]] || unit=count
    pprof -top -unit=$unit -sample_index="$1" "${@:2}" heap.pb.gz |
        sed -En 's/^ *(-?[0-9]+)B? +[^ ]+% +[^ ]+% +(-?[0-9]+)B? +[^ ]+% +(.*)/\1 \2 \3/p'
}

# expect_same_functions TARGET TYPE KEY: pprof and dump agree on every function.
expect_same_functions() {
    local ours
    ours=$(figure "$1" ".sets.Functions | to_entries[] | select(.value.$3 != 0) | \"\(.value.$3) \(.key)\"" | sort)
    [ -n "$ours" ] || fail "no function has $3"
    expect_equal "$(top "$2" | cut -d ' ' -f 1,3- | grep -v '^0 ' | sort)" "$ours" "$2"
}

line_of() {
    grep -n -F -- "$1" "$SOURCE" | cut -d : -f 1
}

# record [OPTION]...
record() {
    llmtop run --headless --save orders.llm "$@" -- "$PROGRAM" </dev/null >/dev/null
}

test_the_top_function_and_its_bytes_are_ours() {
    start_probe env LLM_OPTIONS=-LLM "$PROGRAM"
    llmtop pprof "$probe" -o heap.pb.gz
    gzip --test heap.pb.gz
    expect_equal "$(top inuse_space | head -n 1)" '3000000 3000000 keep_order'
    expect_same_functions "$probe" inuse_space bytes
    expect_same_functions "$probe" inuse_objects blocks
    expect_same_functions "$probe" alloc_space allocated
    expect_same_functions "$probe" alloc_objects allocations
    expect_match "$(pprof -top heap.pb.gz)" '^Type: inuse_space$'
}

test_a_program_that_we_did_not_write_adds_up_too() {
    need sqlite3
    llmtop run --headless --save db.llm -- sqlite3 :memory: \
        'create table t as select randomblob(200) b from generate_series(1, 20000)' 'create index i on t(b)'
    llmtop pprof db.llm@peak -o heap.pb.gz
    expect_same_functions db.llm@peak inuse_space bytes
    llmtop pprof db.llm -o heap.pb.gz
    expect_same_functions db.llm alloc_space allocated
    expect_same_functions db.llm alloc_objects allocations
}

test_a_tree_is_one_profile_in_which_inherited_blocks_count_once() {
    start_probe env LD_PRELOAD="$BUILD_DIR/.libs/libllm.so.0" "$BUILD_DIR/tests/source/probes/prefork" 3
    tell_probe step
    llmtop pprof --tree "$probe" -o heap.pb.gz
    expect_equal "$(top inuse_space | grep -E ' (load_settings|keep_buffer)$' | xargs)" \
        '8388608 8388608 load_settings 3145728 3145728 keep_buffer'
    expect_equal "$(top inuse_space | awk '{ sum += $1 } END { print sum }')" \
        "$(llmtop dump --json --tree "$probe" | jq .default.Heap.bytes)"

    llmtop record --tree "$probe" --count 1 -o tree.llm
    llmtop pprof tree.llm -o heap.pb.gz
    expect_same_functions tree.llm inuse_space bytes
    expect_same_functions tree.llm alloc_objects allocations
}

test_what_was_freed_keeps_its_callers() {
    record --stacks '*'
    llmtop pprof orders.llm -o heap.pb.gz
    expect_match "$(top alloc_space)" '^0 9000000 serve_often$'
    expect_match "$(top alloc_space)" '^0 1000000 serve_seldom$'
    expect_match "$(top alloc_objects)" '^0 90 serve_often$'
    expect_match "$(top inuse_space)" '^0 [0-9]+ main$'
}

test_sampled_calls_go_to_the_caller_that_made_them() {
    record
    llmtop pprof orders.llm -o heap.pb.gz
    expect_match "$(top alloc_objects)" '^100 100 parse_request$'
    expect_between "$(top alloc_objects | awk '$3 == "serve_often" { print $2 }')" 70 99 "serve_often's 90 calls"
}

test_the_tag_is_a_label() {
    record
    llmtop pprof orders.llm -o heap.pb.gz
    expect_equal "$(top inuse_space -tagfocus='tag=^Shop/"Orders"$' | head -n 1)" '3000000 3000000 keep_order'
    expect_no_match "$(top inuse_space -tagignore='tag=^Shop')" keep_order
    llmtop pprof orders.llm --tag Shop -o heap.pb.gz
    expect_equal "$(top inuse_objects | grep -v '^0 ')" '30 30 keep_order'
}

test_places_have_files_lines_addresses_and_builds() {
    local raw build address line
    need readelf addr2line
    record
    llmtop pprof orders.llm >heap.pb.gz
    raw=$(pprof -raw heap.pb.gz 2>err)
    expect_equal "$(cat err)" '' "pprof's complaints"
    build=$(readelf -n "$PROGRAM" | sed -n 's/.*Build ID: //p')
    expect_match "$raw" "^1: [^ ]+ $(realpath "$PROGRAM") $build \[FN\]\[FL\]\[LN\]$"
    expect_match "$raw" '^[0-9]+: [^ ]+ /.*/libc\.so\.6 [0-9a-f]{40} \[FN\]'
    line=$(line_of 'malloc(ORDER_SIZE)')
    address=$(sed -En "s/^ *[0-9]+: (0x[0-9a-f]+) M=1 keep_order .*orders\.c:$line s=0.*/\1/p" <<<"$raw")
    expect_match "$(addr2line -e "$PROGRAM" "${address:?is not in: $raw}")" "orders\.c:$line( |\$)"
}

test_a_moment_has_the_types_that_it_knows() {
    record
    expect_status 0 llmtop pprof orders.llm@peak -o heap.pb.gz
    expect_said 'alloc_objects is left out'
    expect_equal "$(top inuse_space | head -n 1)" '50000000 50000000 load_catalog'
    expect_match "$(pprof -raw heap.pb.gz)" '^inuse_space/bytes\[dflt\] inuse_objects/count$'
    expect_match "$(pprof -comments heap.pb.gz)" 'alloc_objects is left out'
    expect_status 2 llmtop pprof orders.llm@start..end -o heap.pb.gz
    expect_said 'is a range'
}

test_two_processes_of_one_build_compare() {
    record --stacks '*'
    llmtop pprof orders.llm -o base.pb.gz
    start_probe env LLM_OPTIONS='-LLM -LLMSTACKS=*' "$PROGRAM"
    tell_probe more
    llmtop pprof "$probe" -o heap.pb.gz
    expect_equal "$(top inuse_space -base=base.pb.gz | head -n 1)" '100000 100000 keep_order'
}

test_mappings_are_a_profile_of_their_own() {
    start_actor 'map 4194304'
    llmtop pprof "$probe" --platform -o heap.pb.gz
    expect_equal "$(top inuse_space | head -n 1 | cut -d ' ' -f 1)" 4194304
    expect_equal "$(top reserved_space | head -n 1 | cut -d ' ' -f 1)" 4194304
}

test_only_a_profile_of_ours_is_replaced() {
    record
    llmtop pprof orders.llm -o heap.pb.gz
    llmtop pprof orders.llm -o heap.pb.gz
    seq 1000 | gzip >backup.gz
    expect_status 2 llmtop pprof orders.llm -o backup.gz
    expect_said "backup.gz exists and is not a profile of llmtop's"
    expect_status 2 llmtop pprof orders.llm -o orders.llm
    expect_said 'is the target itself'
}

test_a_terminal_and_an_untracked_process_are_refused() {
    need script
    expect_status 2 llmtop pprof $$ -o heap.pb.gz
    expect_said 'is not tracked'
    [ ! -e heap.pb.gz ] || fail "a file was written"
    expect_status 2 script -qec "llmtop pprof $$" /dev/null </dev/null
    expect_match "$(cat out)" 'no text for a terminal.*-o '
}

run_tests
