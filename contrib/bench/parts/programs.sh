# shellcheck shell=bash disable=SC2034,SC2154,SC2164 # run sets -e, and shares its variables
# The parts that race whole programs, with and without a tool. Each sets:
#   wrapper   the words before a job's command
#   baseline  the same for the run that it is compared with
#   proof     a command that fails unless the tool saw the job; it runs in the tool's folder after each round
# Beside its command, a job may set:
#   meanwhile  a command to run beside the race
#   client     one that the job needs in order to end; it is given the job's folder
#   result     the file that must be the same in both runs, but for lines that match `chatter`
#   evidence   what llmtop's recording of its first process must show, in jq
#   verdict    what 'llmtop run' must say of all its processes, when it holds them to the `budget`
#   measure    the function that makes a round's samples

baseline=() attaches=false
meanwhile=(true) client=(true) result=out chatter='^$' measure=compare_once
evidence='.default.Heap.peak > 1048576' budget=Heap=8G verdict='passed: 0 over'
jemalloc=(env LD_PRELOAD=libjemalloc.so.2)

# with_llmtop CONDITION OPTION...
with_llmtop() {
    wrapper=("${baseline[@]}" llmtop run --headless "${@:2}" --)
    proof=(record_once "$@")
}

# The timed runs save nothing, but there too 'llmtop run' fails if nothing was tracked.
record_once() {
    ((round == 0)) || return 0
    "${baseline[@]}" "${recorded[@]}" --budget "$budget" "${@:2}" -- "${job[@]}" >/dev/null 2>verdict &
    "${client[@]}" "$PWD"
    wait $! || [ $? = 124 ] || die "the recorded run failed: $(cat verdict)"
    grep -q "$verdict" verdict || die "llmtop did not say '$verdict': $(tail -n 5 verdict)"
    expect proof.llm "$evidence and .losses.Blocks == 0 and .losses.Children == 0 and $1"
}

part_llmtop() {
    with_llmtop '.stacks_tag == null'
    each_job compare "${job_names[@]}" compile handoff
}

part_patterns() {
    with_llmtop '.stacks_tag == null'
    each_job compare "${one_process_patterns[@]}" "${forking_patterns[@]}" mmap
}

part_attached() {
    baseline=(env) wrapper=(env "LD_PRELOAD=$libllm") attaches=true proof=(grep -q exited ../attached)
    each_job compare redis pipeline demo
}

part_jemalloc() {
    baseline=("${jemalloc[@]}")
    with_llmtop '.allocator == "jemalloc"'
    each_job compare "${job_names[@]}"
}

compare_with_stacks() {
    local lost
    compare_once "$1"
    ((round == 0)) || return 0
    lost=$(llmtop dump --json tool/proof.llm | jq -e '.losses.Stacks + .losses.Accounts')
    sample "$1" lost stacks "$lost"
}

part_stacks() {
    with_llmtop '.stacks_tag == "*"' --stacks '*'
    measure=compare_with_stacks
    each_job compare "${job_names[@]}" clang
}

part_heaptrack() {
    wrapper=(heaptrack -o trace) proof=(grep -Eq '^\s+allocations:\s+[0-9]{4}' ../errors)
    chatter='^$|^ *[Hh]eaptrack|libheaptrack|^starting application'
    each_job compare "${job_names[@]}" "${more_job_names[@]}" "${one_process_patterns[@]}"
}

part_jeprof() {
    baseline=("${jemalloc[@]}")
    wrapper=("${jemalloc[@]}" 'MALLOC_CONF=prof:true,prof_final:true')
    proof=(grep -rq '--include=jeprof.*.heap' ^heap_v2 .)
    each_job compare "${job_names[@]}" "${more_job_names[@]}" "${one_process_patterns[@]}" "${forking_patterns[@]}"
}

is_loaded_but_off() {
    "${wrapper[@]}" cat /proc/self/maps >maps && grep -q libllm maps && ! grep -q llmseg maps
}

# The same hooks run as in a program that is linked with the library.
part_off() {
    baseline=(env) wrapper=(env "LD_PRELOAD=$libllm" LLM_OPTIONS=-NOLLM) proof=(is_loaded_but_off)
    each_job compare "${job_names[@]}"
}

part_noise() {
    wrapper=() proof=(true)
    each_job compare "${job_names[@]}"
}

# each_job COMMAND JOB...: for those of the jobs that the user chose, each with an environment of its own.
each_job() {
    local name
    for name in "${@:2}"; do
        [[ ${#chosen_jobs[@]} = 0 || " ${chosen_jobs[*]} " = *" $name "* ]] || continue
        (
            trap end_background_jobs EXIT
            "$1" "$name"
        )
    done
}

# race_pair PLAIN_COMMAND... ::: TOOL_COMMAND...: runs them in the folders plain and tool, which get a copy of what is in
# input, and their output as `out`. They take turns to start first. Leaves two lines in `figures`, the plain run's first.
race_pair() {
    local first=(plain/out env -C plain) second=(tool/out env -C tool) order=cat
    while [ "$1" != ::: ]; do
        first+=("$1") && shift
    done
    second+=("${@:2}")
    rm -rf plain tool && mkdir -p input && cp -a input plain && cp -a input tool
    local runners=("${first[@]}" ::: "${second[@]}")
    ((round % 2 == 0)) || runners=("${second[@]}" ::: "${first[@]}") order=tac

    "$programs/race" "${runners[@]}" >raced 2>errors &
    local race=$!
    "${meanwhile[@]}"
    wait $race || die "a run failed: $(cat errors)"
    wait
    $order raced >figures
}

# race_job NAME: leaves the figures in `plain_cpu`, `plain_rss`, `cpu` and `rss`.
race_job() {
    race_pair "${baseline[@]}" "${job[@]}" ::: "${wrapper[@]}" "${job[@]}"
    [ -s plain/"$result" ] || die "the $1 job gave no result"
    cmp <(grep -Ev "$chatter" plain/"$result") <(grep -Ev "$chatter" tool/"$result") >&2 || die "the $1 job's result changed"
    (cd tool && "${proof[@]}") || die "the tool did not see the $1 job"
    { read -r plain_cpu plain_rss && read -r cpu rss; } <figures
}

compare_once() {
    local plain_cpu plain_rss cpu rss
    race_job "$1"
    sample "$1" "CPU time" x "$cpu / $plain_cpu"
    sample "$1" "peak RSS" % "100 * $rss / $plain_rss - 100"
    sample "$1" "plain CPU time" s "$plain_cpu / 1e6"
    sample "$1" "plain RSS" MiB "$plain_rss / 1024"
}

compare() {
    rm -rf input && mkdir input && cd input
    "job_$1"
    cd ..
    each_round "$measure" "$1"
}

# Jobs beyond the five of jobs.sh.
more_job_names=(compile handoff redis demo)

# The compiler proper, since heaptrack follows no child process.
job_compile() {
    g++ -E "$jobs_dir/words.cpp" -o words.ii
    job=("$(g++ -print-prog-name=cc1plus)" -quiet -fpreprocessed words.ii -o -)
}

job_handoff() {
    job=("$programs/handoff")
}

# Debian's redis-server package starts a service, and adds only this link to redis-tools.
job_redis() {
    ln -s "$(command -v redis-check-rdb)" redis-server
    job=(./redis-server --port 0 --unixsocket socket --save '') meanwhile=(load_redis) result=calls
    requests=(-n 8000)
    trap 'stop_redis 2>/dev/null || true; end_background_jobs' EXIT
}

job_pipeline() {
    job_redis
    requests=(-n 50000 -P 16)
}

# One client, so that both servers read the same batches however they are scheduled. race puts it on their core:
# with clients that were free to move, the ratio ranged from 0.5 to 1.3.
load_one_redis() {
    "$programs/race" /dev/null redis-benchmark -s "$1/socket" -q -c 1 "${requests[@]}" -r 50000 \
        -t set,get,incr,lpush,lpop,sadd,hset,zadd >/dev/null
    redis-cli -s "$1/socket" info commandstats | sed 's/usec=.*rejected/rejected/' | sort >"$1/calls"
}

load_redis() {
    local other
    wait_for Redis test -S plain/socket -a -S tool/socket
    attach_console
    load_one_redis plain &
    other=$!
    load_one_redis tool
    wait $other
    stop_redis
}

stop_redis() {
    redis-cli -s plain/socket shutdown
    redis-cli -s tool/socket shutdown
}

job_demo() {
    job=(llm-demo --fast --frames 3000) meanwhile=(attach_console)
    chatter+='|the tracker is'
}
