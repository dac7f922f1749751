#!/bin/bash
# llmtop prometheus, alone and with the real promtool, node_exporter and Prometheus.

# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"
PATH=$PATH:${UNPACKED_DIR:-$BUILD_DIR/unpacked}/usr/bin

# sum_of REGEX FILE: of the series that match.
sum_of() {
    grep -E -- "^$1" "$2" | awk '{ sum += $NF } END { printf "%.0f\n", sum }'
}

holds_series() {
    grep -Eqs -- "^$1" "$2"
}

lacks_series() {
    [ -s "$2" ] && ! holds_series "$@"
}

test_parents_and_children_sum_to_the_heap_and_to_rss() {
    need jq
    start_actor 'hold World 2000' 'hold World/Meshes 30000' 'hold World/Meshes/Lod 400000'
    llmtop prometheus "$probe" >metrics
    expect_match "$(cat metrics)" "^llm_heap_bytes\{program=\"actor\",pid=\"$probe\",tag=\"World\",summary=\"World\"\} 2000$"
    expect_equal "$(sum_of 'llm_heap_bytes.*tag="World/Meshes",' metrics)" 30000
    expect_equal "$(sum_of 'llm_heap_bytes.*summary="World"' metrics)" 432000
    expect_equal "$(sum_of 'llm_heap_blocks.*summary="World"' metrics)" 3
    expect_equal "$(sum_of 'llm_heap_peak_bytes.*tag="World",' metrics)" 432000
    expect_equal "$(sum_of llm_heap_bytes metrics)" "$(figure "$probe" .default.Heap.bytes)"
    expect_between "$(sum_of llm_rss_bytes metrics)" 432000 100000000
    expect_equal "$(sum_of llm_resident_bytes metrics)" "$(sum_of llm_rss_bytes metrics)"
}

test_tags_past_the_limit_stay_in_the_sums() {
    need jq
    start_actor 'hold Big 9000000' 'hold Big/Child 5000000' 'tags Big/Small 150' 'tags Top 150'
    llmtop prometheus "$probe" --max-tags 2 >metrics
    expect_equal "$(grep -c ^llm_heap_bytes metrics)" 3 "series: two and (other)"
    expect_equal "$(sum_of 'llm_heap_bytes.*tag="Big",' metrics)" $((9000000 + 150 * 10486))
    expect_equal "$(sum_of llm_heap_bytes metrics)" "$(figure "$probe" .default.Heap.bytes)"
    expect_equal "$(llmtop prometheus "$probe" | grep -c ^llm_heap_bytes)" 101 "series by default"
}

test_an_untagged_program_has_its_largest_libraries_and_functions() {
    need jq promtool python3
    start_probe llmtop run --headless -- python3 -c 'import os, sys, zlib
held = [zlib.compressobj() for _ in range(50)], [str(n) for n in range(100000)]
print(os.getpid(), flush=True); os.read(0, 1)'
    llmtop prometheus "$probe" --max-functions 3 >all.prom
    promtool check metrics <all.prom
    llmtop dump --json "$probe" >dump.json
    local family set top
    for family in module:Modules function:Functions; do
        set=${family#*:} family=${family%:*}
        top=$(jq -r ".sets.$set | to_entries | max_by(.value.bytes) | \"\(.key)\\\"} \(.value.bytes)\"" dump.json)
        expect_equal "$(grep "^llm_${family}_heap_bytes" all.prom | grep -cF ",$family=\"$top")" 1 "series of $top"
        expect_equal "$(sum_of "llm_${family}_heap_bytes" all.prom)" "$(jq .default.Heap.bytes dump.json)"
        expect_between "$(grep -c "^llm_${family}_heap_bytes" all.prom)" 3 4 "series with (other)"
    done
    expect_between "$(sum_of llm_module_mapped_bytes all.prom)" 5000000 50000000 "Python's arenas"
    expect_equal "$(sum_of llm_function_mapped_bytes all.prom)" "$(sum_of llm_module_mapped_bytes all.prom)"
}

test_a_function_keeps_its_series_when_another_passes_it() {
    start_probe env LLM_OPTIONS=-LLM "$BUILD_DIR/tests/export/orders"
    start_job llmtop prometheus -o llmtop.prom --interval 0.05 --max-functions 1
    wait_until holds_series 'llm_function_heap_bytes.*function="load_catalog"\} 0$' llmtop.prom
    for _ in {1..500}; do tell_probe more; done
    wait_until holds_series 'llm_function_heap_bytes.*function="\(other\)"\} 530[0-9]{5}$' llmtop.prom
    expect_match "$(llmtop prometheus --max-functions 1)" 'function="keep_order"\} 53000000$'
    for _ in {1..500}; do tell_probe more; done
    wait_until holds_series 'llm_function_heap_bytes.*function="keep_order"\} 103000000$' llmtop.prom
}

series_in() {
    grep -v '^#' "$1" | sed 's/ [^ ]*$//' | sort
}

test_a_tree_keeps_its_series_and_its_counters_while_workers_come_and_go() {
    need promtool
    start_probe env LD_PRELOAD="$BUILD_DIR/.libs/libllm.so.0" "$BUILD_DIR/tests/source/probes/prefork" 3
    start_job llmtop prometheus --tree "$probe" --interval 0.05 -o tree.prom
    wait_until holds_series 'llm_tree_processes.* 4$' tree.prom
    cp tree.prom before
    promtool check metrics <before
    expect_equal "$(sum_of 'llm_function_heap_bytes.*"load_settings"' before)" $((8 << 20))
    expect_equal "$(sum_of llm_resident_bytes before)" "$(sum_of llm_rss_bytes before)"

    local calls round
    calls=$(sum_of llm_heap_allocations_total before)
    for round in 1 2 3; do
        tell_probe replace
        wait_until holds_series "llm_heap_allocations_total.* $((calls + round))$" tree.prom
    done
    cp tree.prom after
    expect_equal "$(series_in after)" "$(series_in before)"
    stop_probe
    finish_job 0
    [ ! -e tree.prom ] || fail "the file outlived the tree"

    expect_status 2 llmtop prometheus --tree
    expect_said 'needs a TARGET'
}

test_what_was_never_measured_is_left_out() {
    dead_actor 'hold Audio 1000'
    llmtop prometheus "$dead" >metrics
    expect_match "$(cat metrics)" '^llm_heap_bytes.*tag="Audio".* 1000$'
    expect_match "$(cat metrics)" '^llm_process_info.*state="dead"'
    expect_no_match "$(cat metrics)" 'llm_resident_bytes|llm_heap_unused_bytes|-9223372036854775808'
}

test_promtool_accepts_awkward_names_and_several_processes() {
    need promtool
    start_job env LLM_OPTIONS=-LLM actor 'hold Other 5' 'announce other.pid' 'await never'
    announced other.pid >/dev/null
    start_actor 'hold a"b\c 7' $'hold \e[1m\xff{é} 8'
    llmtop prometheus >all.prom
    promtool check metrics <all.prom
    grep -qF 'tag="a\"b\\c"' all.prom || fail "the name is not escaped in: $(cat all.prom)"
    expect_equal "$(grep -c ^llm_process_info all.prom)" 2 processes
    expect_equal "$(llmtop prometheus --process 'game*' | grep -c ^llm_process_info || true)" 0 "processes named game*"
}

test_the_example_alert_tells_a_leak_from_a_sawtooth_and_a_step() {
    need promtool
    cp "$SOURCE_DIR/contrib/prometheus/llmtop.rules.yml" "$SOURCE_DIR/tests/export/alerts.yml" .
    promtool check rules llmtop.rules.yml
    promtool test rules alerts.yml
}

test_the_file_follows_its_process_and_goes_with_it() {
    start_actor
    mkdir text
    start_job llmtop prometheus "$probe" -o text/llmtop.prom --interval 0.05
    wait_until test -s text/llmtop.prom
    tell_probe hold Late 1234
    wait_until holds_series 'llm_heap_bytes.*"Late".* 1234$' text/llmtop.prom
    stop_probe
    finish_job 0
    expect_equal "$(ls -A text)" "" "what is left"
}

test_a_killed_process_leaves_the_file_of_all_and_the_file_goes_with_llmtop() {
    start_job llmtop prometheus -o llmtop.prom --interval 0.05
    wait_until holds_series 'llm_processes.*"exported"\} 0' llmtop.prom
    start_actor 'hold Audio 1000'
    wait_until holds_series "llm_heap_bytes.*pid=\"$probe\"" llmtop.prom
    kill -KILL "$probe"
    wait_until holds_series 'llm_processes.*"dead"\} 1' llmtop.prom
    lacks_series ".*pid=\"$probe\"" llmtop.prom || fail "its series remain"
    kill -TERM "$job"
    finish_job 0
    [ ! -e llmtop.prom ] || fail "the file remains"
}

test_a_capture_is_written_only_once_and_only_on_request() {
    llmtop run --headless --save run.llm -- actor 'hold Audio 1000' 2>/dev/null
    expect_status 2 llmtop prometheus run.llm -o llmtop.prom
    expect_said 'go stale.*--once'
    expect_status 0 llmtop prometheus run.llm -o llmtop.prom --once
    expect_equal "$(sum_of 'llm_heap_bytes.*tag="Audio"' llmtop.prom)" 1000
}

test_another_file_is_never_replaced() {
    echo precious >other.prom
    expect_status 2 llmtop prometheus -o other.prom
    expect_said "other.prom exists and is not a file of llmtop's metrics"
    expect_equal "$(cat other.prom)" precious
    expect_status 2 llmtop prometheus -o nowhere/llmtop.prom
    expect_said 'cannot write nowhere/llmtop.prom'
}

# port_of PID: where it listens. The servers take any free port, so that no other program can be mistaken for them.
port_of() {
    local sockets
    sockets=$(find "/proc/$1/fd" -lname 'socket:*' -printf '%l ' 2>/dev/null || true)
    awk -v sockets="$sockets" '$4 == "0A" && index(sockets, "[" $10 "]") { print "0x" substr($2, 10); found = 1; exit }
        END { exit !found }' /proc/net/tcp
}

# serve PROGRAM ARGUMENT...: starts it on loopback, and sets $address.
serve() {
    "$@" --web.listen-address=127.0.0.1:0 >"$1.log" 2>&1 8>&- 9<&- &
    local server=$!
    on_exit "kill $server; wait $server"
    wait_until port_of $server >port
    address=127.0.0.1:$(($(cat port)))
}

# answers QUERY JSON: the values that Prometheus gives.
answers() {
    [ "$(no_proxy=127.0.0.1 promtool query instant -o json "http://$address" "$1" 2>/dev/null | jq -c 'map(.value[1])')" = "$2" ]
}

test_prometheus_gets_a_tag_through_node_exporter_until_the_process_ends() {
    need jq promtool prometheus prometheus-node-exporter
    mkdir text
    start_actor 'hold World 2000' 'hold World/Meshes 30000'
    start_job llmtop prometheus -o text/llmtop.prom --interval 0.1
    serve prometheus-node-exporter --collector.disable-defaults --collector.textfile --collector.textfile.directory=text
    cat >prometheus.yml <<EOF
global: {scrape_interval: 1s}
rule_files: ['$SOURCE_DIR/contrib/prometheus/llmtop.rules.yml']
scrape_configs: [{job_name: node, static_configs: [{targets: ['$address']}]}]
EOF
    serve prometheus --config.file=prometheus.yml --storage.tsdb.path=data

    wait_until answers "llm_heap_bytes{tag='World/Meshes',pid='$probe'}" '["30000"]'
    wait_until answers "sum by (summary) (llm_heap_bytes{summary='World'})" '["32000"]'
    wait_until answers "count(node_textfile_mtime_seconds{file=~'.*llmtop[^/]*'})" '["1"]'
    stop_probe
    wait_until answers llm_heap_bytes '[]'
}

run_tests
