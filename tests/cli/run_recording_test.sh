#!/bin/bash
# One recording holds the processes of a run.
# shellcheck disable=SC2016 # scripts for inner shells are in single quotes

# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"

readonly MIB=1048576

run() {
    llmtop run --headless "$@"
}

# chosen GLOB FILTER
chosen() {
    llmtop dump --json --process "$1" out.llm | jq -r "$2"
}

tree_holds() {
    [ "$(llmtop dump --json --tree out.llm 2>/dev/null | jq "$1")" = true ]
}

is_recorded() {
    llmtop dump --json --process "$1" out.llm >/dev/null 2>&1
}

# A shell with two workers, $small and $large, which are being recorded and wait for the file "go".
start_workers() {
    on_exit 'touch go'
    ln -s "$(type -P actor)" small
    start_job llmtop run --headless --save out.llm --interval 0.05 sh -c \
        './small "hold Net 2097152" "announce small.pid" "await go" "hold Net 5" &
         actor "hold Audio 16777216" "announce large.pid" "await go" "hold Audio 7" & wait'
    small=$(announced small.pid) large=$(announced large.pid)
    wait_until is_recorded "$small"
    wait_until holds out.llm ".pid == $large and .default.Audio.bytes == 16777216"
}

test_it_opens_on_the_program_behind_a_wrapper_and_says_so() {
    expect_status 0 run --save out.llm timeout 60 actor "hold Audio $((8 * MIB))"
    expect_said "'out.llm' holds actor \([0-9]+\) and timeout \([0-9]+\)$"
    expect_said "it opens on actor, which peaked highest; see --process and --tree"
    expect_equal "$(figure out.llm '[.program, .state, .default.Audio.bytes] | join(" ")')" "actor exited $((8 * MIB))"
    expect_equal "$(figure out.llm@peak .default.Audio.bytes)" $((8 * MIB))
    expect_equal "$(chosen 'time*' '[.program, .state] | join(" ")')" "timeout exited"
    expect_nothing_left
}

test_of_many_brief_processes_only_the_highest_is_kept() {
    expect_status 0 run --save out.llm --interval 600 sh -c 'for m in 4 8 1 24 2 12; do actor "hold Audio $((m << 20))"; done; :'
    expect_said "holds actor \([0-9]+\) and sh \([0-9]+\)$"
    expect_equal "$(figure out.llm .default.Audio.bytes)" $((24 * MIB))
}

test_a_process_is_higher_by_its_resident_memory_and_not_by_its_heap() {
    need python3
    local untouched='import ctypes; ctypes.CDLL(None).malloc(1 << 30)'
    run --save out.llm --summary sh -c 'python3 -c "$0"; actor "map 67108864"; :' "$untouched" 2>err
    expect_equal "$(figure out.llm .program)" actor
    expect_said "actor \([0-9]+\) peaked highest"
}

test_a_process_that_was_killed_before_it_was_seen_can_be_the_highest() {
    run --save out.llm sh -c 'actor "map 4194304"; actor "hold Audio 33554432" "raise 9"; :' 2>err
    expect_equal "$(figure out.llm '[.state, .default.Audio.bytes] | join(" ")')" "dead $((32 * MIB))"
}

test_every_lasting_process_is_kept_to_its_end() {
    start_workers
    touch go
    finish_job 0
    expect_equal "$(figure out.llm '[.pid, .default.Audio.bytes, .warnings[]] | join(" ")')" "$large $((16 * MIB + 7))"
    expect_equal "$(chosen small .default.Net.bytes)" $((2 * MIB + 5))
    expect_equal "$(chosen "$small" .program)" small
    expect_equal "$(chosen '*a*' .pid)" "$large"
    expect_nothing_left
}

test_every_subcommand_that_reads_takes_the_choice() {
    start_workers
    touch go
    finish_job 0
    expect_match "$(llmtop exec --process small out.llm 'stat llmfull')" 'Net +2\.00'
    expect_match "$(llmtop exec out.llm 'process small' 'stat llmfull')" 'Net +2\.00'
    expect_match "$(llmtop exec out.llm process 2>&1)" "holds actor \($large\), small \($small\) and sh"
    expect_match "$(llmtop csv --process small out.llm -o -)" ',default,Net,2097157,'
    expect_match "$(llmtop diff --process small out.llm@start out.llm)" 'Net'
    expect_match "$(llmtop stacks --process small out.llm)" 'hold'
    llmtop report --process small out.llm -o small.html
    grep -q small small.html || fail "the report is of another process"
    llmtop record --process small out.llm -o small.llm
    expect_equal "$(figure small.llm .pid)" "$small"

    expect_status 2 llmtop dump --json --process nginx out.llm
    expect_said "no process in out.llm matches 'nginx'; it holds actor \($large\), small \($small\) and sh"
    expect_status 0 llmtop dump --json --process small small.llm
    expect_status 2 llmtop dump --json --process nginx small.llm
    expect_said "it holds small \($small\)$"
    expect_status 2 llmtop dump --json --process small $$
    expect_said "give its own PID"
}

test_the_other_processes_count_for_a_budget_unless_one_is_chosen() {
    start_workers
    touch go
    finish_job 0
    expect_status 1 llmtop check out.llm --budget Heap=8M
    expect_status 0 llmtop check out.llm --budget Heap=32M
    expect_status 0 llmtop check out.llm --budget Heap=8M --process small
    expect_status 2 llmtop check out.llm --budget Untagged=1M
    expect_said "not judged, because .*--process"
    expect_status 0 llmtop check out.llm --budget Untagged=1M --process actor
}

test_the_tree_is_recorded_beside_its_processes() {
    start_workers
    wait_until tree_holds ".default.Audio.bytes + .default.Net.bytes == $((18 * MIB))"
    touch go
    finish_job 0
    tree_holds ".default.Heap.peak >= $((18 * MIB))" || fail "the tree lacks the sum"
    expect_status 1 llmtop check --tree out.llm --budget Heap=17M
    expect_status 0 llmtop check --tree out.llm --budget Heap=64M
    expect_status 0 llmtop check out.llm --budget Heap=17M
    expect_match "$(llmtop exec out.llm 'process --tree' 'stat llmfull')" 'Net .*2\.00'
}

# Either process fits the budget, and each waits until the other holds its memory.
readonly PAIR='actor "hold Audio 8388608" "announce a" "await b" & actor "hold Audio 8388608" "announce b" "await a"; wait'

test_a_tree_that_was_too_brief_to_be_read_cannot_pass() {
    run --save out.llm sh -c "$PAIR" 2>err
    ! llmtop check --tree out.llm --budget Heap=12M >out 2>err || fail "the recording passed"
    expect_status 0 llmtop check --tree out.llm --budget Heap=64M
    rm a b
    ! run --tree --budget Heap=12M sh -c "$PAIR" 2>err || fail "the run passed"
}

test_brief_processes_that_ran_in_turn_are_not_added_up() {
    local script='for i in $(seq 40); do actor "hold Audio 4194304"; done'
    expect_status 0 run --tree --budget Heap=20M --budget platform:Total=48M --save out.llm sh -c "$script"
    expect_status 0 llmtop check --tree out.llm --budget Heap=20M --budget platform:Total=48M
}

test_a_lone_process_is_its_own_tree() {
    expect_status 0 run --tree --budget Net=1M sh -c 'exec actor "hold Audio 8388608" "hold Net 1"'
    run --save out.llm actor 'hold Audio 8388608' 'hold Net 1'
    expect_status 0 llmtop check --tree out.llm --budget Net=1M
}

test_a_tree_that_ended_while_llmtop_stood_still_cannot_pass() {
    start_job llmtop run --headless --tree --budget Heap=12M --save out.llm sh -c "echo \$\$ >sh.pid; kill -STOP \$PPID; $PAIR"
    on_exit 'kill -CONT $job'
    wait_until has_ended "$(announced sh.pid)"
    kill -CONT "$job"
    finish_job 2
    expect_match "$(cat job.err)" 'between two readings of the tree'
    expect_status 2 llmtop check --tree out.llm --budget Heap=12M
    expect_said 'between two readings of the tree'
    expect_status 0 llmtop check out.llm --budget Heap=12M
}

# A block is in the heap before its pages are resident.
csv_has_both_blocks_resident() {
    grep -qs ',16\.00,' files/LLM_* &&
        column_of Total files/LLMPlatform_* | awk '$1 >= 16 { found = 1 } END { exit !found }'
}

test_a_run_with_tree_gives_it_to_the_budgets_the_csv_and_the_summary() {
    on_exit 'touch go'
    start_job llmtop run --headless --tree --summary --budget Audio=12M --csv files --interval 0.05 sh -c \
        'actor "hold Audio 8388608" "await go" & actor "hold Audio 8388608" "await go"; wait'
    wait_until csv_has_both_blocks_resident
    touch go
    finish_job 124
    expect_equal "$(find files -name 'LLM_*' | wc -l)" 1 "sets of files"
    expect_match "$(cat job.err)" 'Audio.*16\.00'
    expect_match "$(cat job.err)" "the tree's highest reading was (1[6-9]|2[0-9])\.[0-9]+ MiB PSS"
    expect_nothing_left
}

test_it_survives_a_kill_of_llmtop() {
    start_workers
    kill -KILL "$job"
    finish_job 137
    expect_equal "$(figure out.llm .default.Audio.bytes)" $((16 * MIB))
    expect_match "$(chosen small '.warnings[]')" 'cut off'
    expect_status 2 llmtop check out.llm --budget Heap=1G
    touch go
    wait_until has_ended "$small"
    wait_until has_ended "$large"
}

test_a_run_with_a_glob_keeps_only_what_matches() {
    expect_status 0 run --save out.llm --process 'act*' sh -c 'actor "hold Audio 10" "await out.llm"; actor "hold Audio 8388608"; exit 0'
    expect_said "holds actor \([0-9]+\) and actor \([0-9]+\)$"
    expect_equal "$(figure out.llm .default.Audio.bytes)" $((8 * MIB))
    expect_status 2 llmtop dump --json --tree out.llm
    expect_said "has no tree"

    expect_status 0 run --save only.llm --process printenv sh -c 'actor "$0"; printenv HOME; actor "$0"; exit 0' 'hold Audio 8388608'
    expect_equal "$(cat err)" ""
    expect_equal "$(figure only.llm .program)" printenv
    expect_nothing_left
}

test_a_brief_smaller_child_is_left_out_without_a_word() {
    expect_status 0 run --save out.llm --interval 600 bash -c 'actor "hold Audio 1"; printf -v large %20000000s'
    expect_equal "$(cat err)" ""
}

test_a_stored_recording_of_a_run_opens() {
    cp "$SOURCE_DIR/tests/cli/run-v2.llm" out.llm
    expect_equal "$(figure out.llm '[.program, .default.Audio.bytes] | join(" ")')" "actor $((16 * MIB))"
    expect_equal "$(chosen small .default.Net.bytes)" $((2 * MIB))
}

run_tests
