#!/bin/bash
# A scan finds no leak in Debian's programs, which have none, with the tracker or without it.
# shellcheck source=../../support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"

tracked=(env LD_PRELOAD="$BUILD_DIR/.libs/libllm.so.0" LLM_OPTIONS=-LLM)

# expect_no_leak LEAST_REACHABLE: of the process $probe.
expect_no_leak() {
    llmtop scan "$probe" --json >scan.json
    expect_equal "$(jq .unreachable.blocks scan.json)" 0 "lost blocks in $(jq -c .unreachable scan.json)"
    expect_between "$(jq .reachable.bytes scan.json)" "$1" $((1 << 30)) "reachable bytes"
}

# both_ways COMMAND...
both_ways() {
    need "$1" jq
    start_probe "$@"
    expect_no_leak 1000000
    stop_probe
    start_probe "${tracked[@]}" "$@"
    expect_no_leak 1000000
    stop_probe
}

test_python() {
    both_ways python3 -c '
import json, os, re, sys, threading
kept = {str(i): json.loads(json.dumps([i, "x" * (i % 2000)])) for i in range(5000)}
ended = threading.Thread(target=lambda: re.compile("a+b" * 50))
ended.start(), ended.join()
threading.Thread(target=threading.Event().wait, daemon=True).start()
print(os.getpid(), flush=True)
sys.stdin.read()'
}

test_perl() {
    # shellcheck disable=SC2016 # Perl's
    both_ways perl -e 'my %kept = map { $_ => [$_, "x" x ($_ % 200)] } 1 .. 20000;
        delete @kept{grep { /7/ } keys %kept}; $| = 1; print "$$\n"; <STDIN>'
}

test_lua() {
    both_ways lua5.4 -e 'local kept = {}
        for i = 1, 40000 do kept[i % 20000] = {tostring(i), coroutine.create(print), function() return i end} end
        print(io.open("/proc/self/stat"):read("n")) io.flush() io.read()'
}

test_sqlite() {
    # shellcheck disable=SC2016 # for its shell
    both_ways sqlite3 -cmd 'create table t as select value, hex(randomblob(50)) h from generate_series(1, 20000);
        create index i on t(h); delete from t where value % 3 = 0;' -cmd '.shell echo $PPID'
}

# Its allocator is jemalloc, whose blocks only the tracker knows.
test_redis() {
    need redis-server redis-cli redis-benchmark jq
    "${tracked[@]}" redis-server --port 0 --unixsocket redis.sock --save '' --enable-debug-command yes >redis.log &
    probe=$!
    on_exit "kill $probe; wait $probe"
    wait_until test -S redis.sock
    expect_equal "$(redis-cli -s redis.sock debug populate 20000 key 200)" OK
    redis-benchmark -s redis.sock -q -n 5000 -P 16 -r 5000 -t lpush,hset,zadd,sadd >benchmark.log
    expect_no_leak 5000000
}

# run_minetest [ENVIRONMENT...]: until it has made a part of its map. Each run has a loopback address of its own.
run_minetest() {
    rm -rf world minetest.log
    mkdir -p world/worldmods/emerge
    echo 'minetest.after(0, minetest.emerge_area, vector.new(0, 0, 0), vector.new(15, 15, 15),
        function() minetest.log("action", "emerged") end)' >world/worldmods/emerge/init.lua
    printf '%s\n' "bind_address = 127.$((BASHPID >> 16 | 128)).$((BASHPID >> 8 & 255)).$((BASHPID & 255))" \
        'ipv6_server = false' 'server_unload_unused_data_timeout = 1000' >minetest.conf
    "$@" minetestserver --config minetest.conf --world world --gameid minetest --logfile '' &>minetest.log &
    probe=$!
    wait_until grep -qs emerged minetest.log
    expect_no_leak 5000000
    expect_between "$(jq .types.MapSector.retained scan.json)" 1000000 $((1 << 30)) "what the sectors retain"
    kill $probe
    wait $probe
}

test_minetestserver() {
    PATH=$PATH:${UNPACKED_DIR:-$BUILD_DIR/unpacked}/usr/lib/minetest
    need minetestserver jq
    on_exit 'jobs -pr | xargs -r kill'
    run_minetest
    run_minetest "${tracked[@]}"
}

run_tests
