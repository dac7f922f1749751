# shellcheck shell=bash disable=SC2154 # run sets the variables
# The parts that measure one operation of the tracker.

time_scopes() {
    "$programs/scopes" -LLM
    LUA_CPATH="$build_dir/contrib/lua/.libs/?.so" llmtop run --headless -- lua5.4 "$bench_dir/scopes.lua"
}

part_scopes() {
    each_round time_scopes
}

# Records the end alone, so that no reader works beside the program.
recorded=(llmtop run --headless --save proof.llm --interval 3600)

# churn ROW THREADS ASSETS: leaves in `added` the nanoseconds that tracking adds to a malloc and a free.
churn() {
    local plain blocks sets=()
    [ "$3" = 0 ] || sets=(--tagsets Assets)
    rm -f proof.llm
    "${recorded[@]}" "${sets[@]}" -- "$programs/churn" "$2" "$3" >figures
    read -r plain added blocks <figures
    expect proof.llm ".default.Churn.blocks == $blocks and (.sets.Assets | length) >= $3"
    sample "$1" untracked ns "$plain"
    sample "$1" added ns "$added"
}

# against_one_tag [ROW THREADS ASSETS]...
against_one_tag() {
    local added one
    churn "one thread, one tag" 1 0
    one=$added
    while [ $# -gt 0 ]; do
        churn "$1" "$2" "$3"
        sample "$1" "added, against one tag" x "$added / $one"
        shift 3
    done
}

part_threads() {
    each_round against_one_tag "2 threads" 2 0 "64 threads" 64 0
}

part_assets() {
    each_round against_one_tag "500 assets" 1 500 "50000 assets" 1 50000
}

# time_size ROW SIZE THREADS [OPERATIONS]: leaves in `added` the nanoseconds that tracking adds to an operation. The
# bytes allocated are an estimate, so the proof asks for those of one batch in 21.
time_size() {
    local plain bytes
    rm -f proof.llm
    "${recorded[@]}" -- "$programs/sizes" "$2" "${4:-50000}" "$3" >figures
    read -r plain added bytes <figures
    expect proof.llm ".default.Heap.allocated > $bytes and .losses.Blocks == 0"
    sample "$1" untracked ns "$plain"
    sample "$1" added ns "$added"
}

# against_small_block ROW_SUFFIX THREADS
against_small_block() {
    local added small size
    time_size "64 B$1" 64 "$2" 200000
    small=$added
    for size in 1K 8K 32K 64K 1M 16M; do
        time_size "${size%?} ${size: -1}iB$1" "$(numfmt --from=iec $size)" "$2"
        sample "${size%?} ${size: -1}iB$1" "added, against 64 B" x "$added / $small"
    done
    time_size "realloc$1" realloc "$2"
    sample "realloc$1" "added, against 64 B" x "$added / $small"
}

compare_sizes() {
    local added
    against_small_block "" 1
    against_small_block ", 2 threads" 2
    time_size "64 MiB, mapped" $((64 << 20)) 1 1000
}

part_sizes() {
    each_round compare_sizes
}

# hoard MILLIONS: leaves in `time` and `memory` what tracking adds for each block.
hoard() {
    local count=$(($1 * 1000000)) plain_ns plain_kib ns kib bytes
    race_pair "$programs/hoard" $count ::: "${recorded[@]}" -- "$programs/hoard" $count
    read -r plain_ns plain_kib _ <plain/out
    read -r ns kib bytes <tool/out
    expect tool/proof.llm ".default.Heap.peak > $bytes - 65536"
    time="(($ns - $plain_ns) / $count)" memory="(($kib - $plain_kib) * 1024 / $count)"
    sample "$1 million" "added time" ns "$time"
    sample "$1 million" "added memory" bytes "$memory"
}

compare_hoards() {
    local time memory
    hoard 5
    local few_time=$time few_memory=$memory
    hoard 50
    sample "50 against 5 million" "added time" x "$time / $few_time"
    sample "50 against 5 million" "added memory" x "$memory / $few_memory"
}

part_blocks() {
    each_round compare_hoards
}

rss_of() {
    awk '/^Rss:/ { print $2 }' "/proc/$1/smaps_rollup"
}

is_writing() {
    [[ $(<"/proc/$1/wchan") = *pipe_w* ]]
}

# Holds the job at its first write, plain and tracked, by a pipe that is full. Leaves the KiB in `growth` and `overhead`.
weigh() {
    local plain tracked
    rm -f pipe && mkfifo pipe && exec 7<>pipe
    dd if=/dev/zero of=pipe bs=4096 oflag=nonblock 2>/dev/null || true
    "${job[@]}" >pipe 7<&- &
    plain=$!
    LD_PRELOAD=$libllm "${job[@]}" >pipe 7<&- &
    tracked=$!
    wait_for "the job's output" is_writing $plain
    wait_for "the tracked job's output" is_writing $tracked
    overhead=$(llmtop dump --json $tracked | jq -e '.platform.LLMOverhead.bytes / 1024')
    growth=$(($(rss_of $tracked) - $(rss_of $plain)))
    cat pipe >/dev/null 7<&- &
    { wait $plain && wait $tracked; } || die "the $1 job failed"
    exec 7<&-
    sample "$1" "added RSS" KiB $growth
    sample "$1" LLMOverhead KiB "$overhead"
    sample "$1" error "of the allowance" "sqrt(($overhead - $growth) ^ 2) / ($growth > 5120 ? $growth / 10 : 512)"
}

part_tiny() {
    job=("$(type -P echo)" hello)
    each_round weigh echo
}

weigh_job() {
    "job_$1"
    each_round weigh "$1"
}

part_overhead() {
    each_job weigh_job "${job_names[@]}"
}
