#!/bin/bash
# Real programs under each allocator: nearly all of RSS has an owner, and it is the right one. Each row but FMalloc is
# held against a figure from elsewhere, which leaves FMalloc no room to be wrong.
# shellcheck source=tests/segment/lib.sh
. "$SOURCE_DIR/tests/segment/lib.sh"

# for_each_allocator FUNCTION: calls it with $allocator, and $preload for LD_PRELOAD.
for_each_allocator() {
    local library
    for library in libc.so.6 libjemalloc.so.2 "$MIMALLOC" libtcmalloc_minimal.so.4; do
        need_library "$library"
        allocator=${library%%[._]*} preload="$LIBRARY $library"
        allocator=${allocator#lib}
        [ "$allocator" != c ] || allocator=glibc
        echo "    $allocator"
        "$1"
    done
}

# expect_right_rows LOW HIGH: the program's own mappings hold between so many bytes.
expect_right_rows() {
    look
    figure '.platform | [to_entries[] | select(.value.kind != "info") | "\(.key) \(.value.bytes / 1024)"] | "    \(join(", ")) KiB"'
    expect_figure .allocator "$allocator"
    expect_explained
    expect_stacks_and_images
    expect_between "$(figure .default.Mappings.bytes)" "$1" "$2" Mappings
    expect_between "$(figure .platform.FMalloc.bytes)" $((16 * MIB)) $((256 * MIB)) FMalloc
}

# All but the newest arena are full.
python_works() {
    start_probe env LD_PRELOAD="$preload" python3 "$SAMPLE_PROBES/work.py"
    expect_right_rows $(($(cat arenas) - 2 * MIB)) $(($(cat arenas) + MIB))
    stop_probe
}

test_python() {
    need python3
    for_each_allocator python_works
}

# V8 also maps tables that it does not count as heap.
node_works() {
    start_probe env LD_PRELOAD="$preload" node --expose-gc --single-threaded-gc "$SAMPLE_PROBES/work.js"
    expect_right_rows $(($(cat arenas) * 9 / 10)) $(($(cat arenas) * 11 / 10))
    stop_probe
}

test_node() {
    need node python3
    for_each_allocator node_works
}

redis_says() {
    redis-cli -s redis.sock info memory | tr -d '\r' | sed -n "s/^$1://p"
}

# Debian's Redis links jemalloc under malloc's own names, so an allocator that is preloaded takes its place. What the
# idle jemalloc maps for itself is then a mapping like any other. Redis 8 also calls mallocx, and runs on no other.
redis_works() {
    [ "$allocator" = jemalloc ] || ! grep -qw mallocx "$(command -v redis-server)" || return 0
    LD_PRELOAD=$preload redis-server --port 0 --unixsocket redis.sock --save '' --enable-debug-command yes >redis.log &
    probe=$!
    on_exit 'jobs -pr | xargs -r kill'
    wait_until test -S redis.sock
    expect_equal "$(redis-cli -s redis.sock debug populate 150000 key 200)" OK
    redis-benchmark -s redis.sock -q -n 10000 -P 16 -r 10000 -t lpush,hset,zadd >benchmark.log
    local used idle=0
    [ "$allocator" = jemalloc ] || idle=$((4 * MIB))
    expect_right_rows 0 $idle
    used=$(redis_says used_memory)
    expect_between "$(figure .platform.FMalloc.bytes)" $((used * 95 / 100)) $((used * 130 / 100)) "FMalloc for $used"
    [ "$allocator" = jemalloc ] || expect_between "$(redis_says allocator_allocated)" 0 "$MIB" "what jemalloc holds"
    kill $probe
    wait $probe
}

test_redis() {
    need redis-server redis-cli redis-benchmark python3
    for_each_allocator redis_works
}

# Eight tiles of 2 MiB, one of which may be on its way out or in. The game holds still for the two looks.
# It maps them after its threads have started, or the kernel could merge them with a stack and mislead the oracle.
demo_works() {
    LD_PRELOAD=$preload llm-demo --fast >demo.log &
    probe=$!
    on_exit 'jobs -p | xargs -r kill -KILL'
    wait_until grep -q 'Harbour loaded' demo.log
    kill -STOP $probe
    wait_until has_status '^State:.T'
    expect_right_rows $((14 * MIB)) $((18 * MIB))
    kill -CONT $probe
    kill $probe
    wait $probe
    rm demo.log
}

test_the_demo() {
    need llm-demo python3
    for_each_allocator demo_works
}

run_tests
