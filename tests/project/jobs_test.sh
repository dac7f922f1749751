#!/bin/bash
# The benchmark's jobs are real programs that know nothing of the tracker.
# shellcheck source=../support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"
# shellcheck source=../../contrib/bench/jobs.sh
source "$SOURCE_DIR/contrib/bench/jobs.sh"

# Starts the job with a full pipe as its output, so that it stays alive at its first write until release_job.
start_held_job() {
    mkfifo pipe
    exec 7<>pipe
    dd if=/dev/zero of=pipe bs=4096 oflag=nonblock 2>/dev/null || true
    llmtop run --headless -- "${job[@]}" >pipe 2>err 7<&- &
    runner=$!
    on_exit 'exec 7<&-; jobs -pr | xargs -r kill'
}

# Leaves the job's output in the file out.
release_job() {
    exec 6<pipe 7<&-
    tr -d '\0' <&6 >out
    wait "$runner"
}

# Sets $pid once the job has a heap to speak of. A segment is named PID-BEGAN.llmseg.
job_has_allocated() {
    pid=$(find "$LLM_DIR" -name '*.llmseg' -printf '%f\n' 2>/dev/null | cut -d - -f 1)
    [ -n "$pid" ] && llmtop dump --json "$pid" 2>/dev/null |
        jq -e '.state == "live" and .default.Untagged.peak > 10 * 1048576' >/dev/null
}

# expect_figure COMMAND ROW: the view has that row, with a figure other than zero.
expect_figure() {
    expect_match "$(llmtop exec "$pid" "$1")" "^[-+ ]*$2 +~?([1-9][0-9,]*\.|0\.0*[1-9])"
}

expect_live_figures_and_the_same_output() {
    "job_$1"
    "${job[@]}" >expected
    start_held_job
    wait_until job_has_allocated

    expect_figure 'stat llm' ProgramSize
    expect_match "$(llmtop exec "$pid" 'stat llmfull')" '^[^A-Z]*Untagged .* [1-9][0-9]+\.[0-9]{2} '
    expect_figure 'stat llmplatform' FMalloc
    expect_figure 'stat llmoverhead' '[A-Za-z/ ]+'

    release_job
    cmp expected out
    expect_equal "$(cat err)" "" "standard error"
}

test_lua_runs_tracked() {
    need lua5.4 jq
    expect_live_figures_and_the_same_output lua
}

test_sqlite_runs_tracked() {
    need sqlite3 jq
    expect_live_figures_and_the_same_output sqlite
}

test_python_runs_tracked() {
    need python3 jq
    expect_live_figures_and_the_same_output python
}

test_jq_runs_tracked() {
    need jq
    expect_live_figures_and_the_same_output jq
}

test_perl_runs_tracked() {
    need perl jq
    expect_live_figures_and_the_same_output perl
}

test_the_heap_peak_agrees_with_memusage() {
    need sqlite3 memusage jq
    local expected peak tolerance=$((256 * 1024))
    job_sqlite
    expected=$(memusage "${job[@]}" 2>&1 >/dev/null | sed -n 's/.*heap peak: \([0-9]*\).*/\1/p')
    expect_between "$expected" 10000000 40000000 "memusage's peak"

    llmtop run --headless --save job.llm -- "${job[@]}" >/dev/null
    peak=$(llmtop dump --json job.llm | jq .default.Heap.peak)
    expect_between "$peak" $((expected - tolerance)) $((expected + tolerance)) "the heap's peak"
}

run_tests
