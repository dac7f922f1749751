#!/bin/bash
# Parents and children: each has its own figures and its own fate.
# shellcheck source=tests/hook/lib.sh
. "$SOURCE_DIR/tests/hook/lib.sh"

redis() {
    redis-cli -s redis.sock "$@"
}

heap_of() {
    llmtop dump --json "$1" | jq .default.Heap.bytes
}

# expect_heap PID BYTES: but for the buffers of Redis's clients.
expect_heap() {
    expect_between "$(heap_of "$1")" $(($2 - 200000)) $(($2 + 200000)) "the heap of $1"
}

has_saved() {
    [ -s dump.rdb ] && [[ $(redis info persistence) == *rdb_bgsave_in_progress:0* ]]
}

has_segment() {
    compgen -G "$LLM_DIR/$1-*.llmseg" >/dev/null
}

test_a_redis_bgsave_has_its_own_figures() {
    need redis-server redis-cli pgrep
    local before child
    LD_PRELOAD=$LIBRARY redis-server --port 0 --unixsocket redis.sock --save '' --enable-debug-command yes >redis.log &
    probe=$!
    on_exit "kill $probe"
    wait_until test -S redis.sock
    redis debug populate 100000 first 100 >/dev/null
    before=$(heap_of $probe)
    expect_between "$before" 10000000 30000000 "100,000 values of 100 bytes"

    redis bgsave >/dev/null
    wait_until has_saved
    expect_heap $probe "$before"
    expect_equal "$(segments)" 1 segments

    redis config set rdb-key-save-delay 10000 >/dev/null
    redis bgsave >/dev/null
    child=$(pgrep -P $probe)
    wait_until has_segment "$child"
    redis -n 1 debug populate 100000 second 100 >/dev/null
    expect_between "$(heap_of $probe)" $((before + 10000000)) $((2 * before)) "the parent's heap"
    expect_heap "$child" "$before"
    probe=$child look
    expect_losses '{}'
    look
    expect_losses '{}'

    redis shutdown nosave
    wait $probe
    wait_until has_ended "$child"
    expect_no_files
}

expect_dead_parent() {
    probe=$probe_job look
    expect_figure '[.state, .default.Child]' '["dead",null]'
    expect_tag Parent 900 1
    expect_match "$(llmtop list)" "^ *$probe_job +dead"
}

test_a_killed_parent_is_dead_while_its_child_lives() {
    {
        start_probe family orphan -LLM
        expect_status 137 wait "$probe_job"
    } 2>said
    expect_dead_parent # though the child has not allocated, and so still holds its parent's lock
    tell_probe allocate
    expect_dead_parent
    look
    expect_figure '[.state, .default.Parent]' '["live",null]'
    expect_tag Before "$MIB" 1
    expect_tag Child 70 1
    expect_equal "$(llmtop clean)" "Removed 1 segment."
    look
}

test_the_figures_outlast_a_kill_of_the_whole_group() {
    need setsid
    start_probe setsid llmtop run --headless family killed_with_group
    echo >&8
    expect_status 137 wait "$probe_job"
    wait_until has_ended "$probe"
    look
    expect_figure '[.state, .marks[].name]' '["dead","steady"]'
    expect_tag Steady 20000000 2000
    expect_tag Culprit $((80 * MIB)) 10
    expect_match "$(llmtop csv "$probe" -o -)" ',default,Heap,200[0-9]{5},'
    touch -d '2 minutes ago' "$LLM_DIR"/run-*.lock # a young one is spared
    llmtop clean >/dev/null
    expect_no_files
}

test_a_tracked_parallel_make_builds_the_same_and_leaves_no_file() {
    need make cc
    # shellcheck disable=SC2016 # for make
    printf '%s\n' 'VPATH = $(SOURCE_DIR)/src/base $(SOURCE_DIR)/src/wire' \
        'CFLAGS = -O2 -fPIC -D_GNU_SOURCE -I$(SOURCE_DIR)/src' \
        'part.so: $(notdir $(patsubst %.c,%.o,$(wildcard $(VPATH:=/*.c)))); $(CC) -shared -o $@ $^' >Makefile
    unset MAKEFLAGS
    make -s -j4
    mv part.so untracked.so
    rm ./*.o
    expect_status 0 llmtop run --headless --save cc1.llm --process 'cc1*' make -s -j4
    cmp part.so untracked.so
    expect_no_files
    probe=cc1.llm look
    expect_figure '[.state, .default.Heap.peak > 100000]' '["exited",true]'
    expect_losses '{}'
}

run_tests
