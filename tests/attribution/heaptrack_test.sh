#!/bin/bash
# With default settings, each function's bytes at the peak are heaptrack's, within the stated error. Each job only
# grows until its peak, and does the same in every run, so the two tools see the same instant.
# shellcheck disable=SC2016 # the jobs are in other languages

# shellcheck source=tests/symbols/common.sh
source "$SOURCE_DIR/tests/symbols/common.sh"

# expect_agreement WRAPPERS PROGRAM [ARG]...
expect_agreement() {
    need heaptrack heaptrack_print zstd readelf python3 "$2"
    local program interpret
    program=$(command -pv "$2") || skip "the system has no $2"
    interpret=$(dirname "$(command -v heaptrack)")/../lib/heaptrack/libexec/heaptrack_interpret
    [ -x "$interpret" ] || need heaptrack_interpret
    heaptrack --raw -o trace "$program" "${@:3}" >heaptrack.log 2>&1 </dev/null
    zstd -dcf trace.raw.* >raw
    "$interpret" <raw >trace 2>>heaptrack.log
    heaptrack_print -f trace --flamegraph-cost-type peak --print-flamegraph flame -p 0 -a 0 -T 0 >>heaptrack.log

    save a.llm "$program" "${@:3}"
    look a.llm@peak
    python3 "$SOURCE_DIR/tests/attribution/compare_peaks.py" raw flame snapshot.json "$1" >table || fail "$(cat table)"
}

test_lua() {
    echo 'collectgarbage("stop")
        local function build(depth) return depth == 0 and {} or {build(depth - 1), build(depth - 1)} end
        local tree, words = build(14), {}
        for i = 1, 30000 do words[i] = ("word %d"):format(i) end' >job.lua
    expect_agreement '$^' lua5.4 job.lua
}

test_sqlite() {
    echo 'create table t(a text, b real);
        with recursive c(x) as (select 1 union all select x + 1 from c where x < 60000)
            insert into t select printf("%08x-%d", x * 2654435761 % 4294967296, x), x * 0.5 from c;
        create index ia on t(a);' >job.sql
    expect_agreement 'sqlite3.*([Mm]alloc|Realloc)' sqlite3 :memory: '.read job.sql'
}

test_python() {
    export PYTHONMALLOC=malloc PYTHONHASHSEED=1
    expect_agreement '_?PyMem_|.*[Aa]lloc$' python3 -S -c \
        'rows = [{"id": i, "name": "item%d" % i, "w": i * 0.5} for i in range(15000)]'
}

test_jq() {
    expect_agreement 'jv_mem_' jq -n '[range(8000) | {id: ., name: "item\(.)", tags: [., 1]}] | length'
}

test_perl() {
    export PERL_HASH_SEED=1
    expect_agreement 'Perl_(safesys|savepv|sv_grow|Slab_Alloc)' perl -e '$hash{"key$_"} = [$_, "v$_"] for 1 .. 20000'
}

run_tests
