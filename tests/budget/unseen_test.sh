#!/bin/bash
# A gate passes only what it saw, and ordinary programs still pass.
# shellcheck disable=SC2016 # scripts for inner shells are in single quotes

# shellcheck source=tests/console/tmux.sh
source "$SOURCE_DIR/tests/console/tmux.sh"
# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"
readonly MIB=1048576
readonly GENEROUS=(--budget Heap=1G --budget '*=1G' --budget Total=1G --budget platform:Total=1G --budget 'platform:*=1G'
    --budget 'Modules:*=1G' --budget 'Functions:*=1G')

run() {
    llmtop run --headless "$@"
}

xpath() {
    need xmllint
    xmllint --xpath "$1" junit.xml
}

# expect_no_pass COMMAND...: where it is chance whether the excess is seen.
expect_no_pass() {
    local status=0
    "$@" >out 2>err || status=$?
    expect_match "$status" '^(1|2|124)$'
    expect_match "$(cat out err)" 'OVER|not judged, because'
}

# Measured before and after a spike of 64 MiB, and never during it.
start_actor_with_missed_spike() {
    start_actor "hold Audio $MIB"
    llmtop dump --json "$probe" >/dev/null
    tell_probe "spike Loader $((64 * MIB))"
    wait_until holds "$probe" ".platform.WorkingSetSize.peak > $((63 * MIB))"
}

test_an_allocator_inside_the_executable_is_named() {
    local budget
    for budget in Heap=10M Heap=1G '*=10M' Audio=10M 'Functions:*=10M'; do
        expect_status 2 run --budget "$budget" --junit junit.xml -- own_malloc
        expect_said 'not judged, because another malloc .* inside the executable'
    done
    expect_match "$(xpath 'string(//error/@message)')" 'inside the executable'
    expect_status 0 run --budget Total=1G -- own_malloc
    expect_status 124 run --budget Heap=10M --budget Audio=1M --budget platform:Total=10M -- own_malloc
}

test_a_gap_reaches_a_recording_its_json_and_its_report() {
    run --save a.llm -- own_malloc
    expect_status 2 llmtop check a.llm --budget Heap=10M
    expect_status 2 llmtop check a.llm --baseline a.llm
    expect_equal "$(figure a.llm '.default.Heap.incomplete, .platform.Total.incomplete, (.gaps | keys[])' | xargs)" \
        'OwnMalloc null OwnMalloc'
    llmtop report a.llm --budget Heap=10M -o a.html
    expect_match "$(cat a.html)" '"status":"incomplete"'
    expect_match "$(cat a.html)" '"gap":"another malloc'
}

# expect_csv_not_to_pass FILE...
expect_csv_not_to_pass() {
    expect_status 2 llmtop check "$@" --budget Heap=10M
    expect_said 'not judged, because another malloc'
}

test_a_gap_reaches_csv_in_the_engines_format() {
    run --csv by-run -- own_malloc
    expect_csv_not_to_pass by-run/LLM_*.csv
    expect_csv_not_to_pass by-run/LLMGaps_*.csv
    expect_csv_not_to_pass by-run/LLM_*.csv by-run/*.csv
    expect_status 0 llmtop check by-run/*.csv --budget Total=1G
    # It is chance whether a row catches so brief a program at its largest.
    expect_match "$(cut -d, -f1 by-run/LLMGaps_*.csv | xargs)" '^gap OwnMalloc( RssBetweenRows)?$'
    expect_rectangular by-run/LLM_*.csv by-run/LLMPlatform_*.csv

    local interval
    for interval in 0 5; do
        LLM_OPTIONS="-LLMCSV=by-itself-$interval LLM.LLMWriteInterval=$interval" LD_PRELOAD=$BUILD_DIR/.libs/libllm.so own_malloc
        expect_csv_not_to_pass by-itself-$interval/LLM_*.csv
    done
}

test_a_gap_outlasts_every_conversion() {
    run --save a.llm -- own_malloc
    llmtop csv a.llm -o - >long.csv
    expect_csv_not_to_pass long.csv
    expect_rectangular long.csv
    llmtop csv long.csv -o engine
    expect_csv_not_to_pass engine/LLM_*.csv
    llmtop csv engine/LLM_*.csv -o - >again.csv
    expect_csv_not_to_pass again.csv
    llmtop record again.csv -o b.llm
    expect_csv_not_to_pass b.llm

    sed s/,OwnMalloc,/,FromALaterRelease,/ long.csv >later.csv
    expect_status 2 llmtop check later.csv --budget Total=1G
    expect_said 'not judged, because .* does not know'
}

test_csv_without_a_gap_says_nothing_of_gaps() {
    run --csv engine --save a.llm -- actor "hold Audio $MIB"
    llmtop csv a.llm -o - >long.csv
    expect_equal "$(find engine -name 'LLMGaps*')$(grep -c ,gap, long.csv || true)" 0
    expect_status 0 llmtop check long.csv engine/*.csv --budget Heap=10M
}

test_long_csv_is_judged_by_its_true_peaks() {
    start_actor_with_missed_spike
    llmtop csv "$probe" --count 1 -o - >long.csv
    expect_status 1 llmtop check long.csv --budget Heap=32M
    expect_status 1 llmtop check long.csv --budget platform:Total=32M
    expect_status 2 llmtop check long.csv --budget FMallocUnused=32M
    expect_status 1 llmtop check long.csv --budget Modules:actor=32M
    expect_status 0 llmtop check long.csv --budget Heap=100M --budget Total=100M

    printf 'function load_level = Loader\nfunction load_sound = Audio\n' >rules
    run --rules rules --save a.llm -- brief_spike
    llmtop csv a.llm -o - >ruled.csv
    expect_status 1 llmtop check ruled.csv --budget Heap=32M
    expect_status 1 llmtop check ruled.csv --budget platform:Total=32M
    expect_no_pass llmtop check ruled.csv --budget Loader=32M
}

test_long_csv_tells_which_peaks_come_from_rules() {
    start_actor_with_missed_spike
    tell_probe "hold Untagged $MIB"
    echo 'module * = Ruled' >rules
    llmtop csv "$probe" --rules rules --count 1 -o - >long.csv
    expect_status 2 llmtop check long.csv --budget Ruled=32M
    expect_said "not judged, because the heap's true peak fell between two samples"
    expect_status 0 llmtop check long.csv --budget Ruled=100M --budget Audio=2M
}

test_the_console_marks_the_row_and_gives_its_cause() {
    run --save a.llm -- own_malloc
    expect_match "$(llmtop exec a.llm 'stat llm')" '\?Untagged '
    open_shell
    enter 'llmtop a.llm'
    see '\?Untagged '
    enter '/Untagged'
    see '^\? 0 bytes may be too low: another malloc'
    press q
}

test_a_recording_of_the_first_release_is_judged_by_its_warnings() {
    expect_status 2 llmtop check "$SOURCE_DIR/tests/budget/own-malloc-v1.llm" --budget Heap=10M --junit junit.xml
    expect_said 'not judged, because another malloc'
    expect_equal "$(xpath 'string(//testcase[error]/@name)')" Heap
}

test_a_recording_that_was_cut_off_can_fail_but_not_pass() {
    start_actor "hold Audio $((2 * MIB))"
    llmtop record "$probe" -o whole.llm --count 1
    head -c -1 whole.llm >cut.llm
    expect_status 0 llmtop check whole.llm --budget Audio=1G
    expect_status 2 llmtop check cut.llm --budget Audio=1G --junit junit.xml
    expect_match "$(xpath 'string(//error/@message)')" 'was cut off'
    expect_status 0 llmtop check whole.llm --baseline cut.llm
    expect_said "the baseline's peaks may be too low, because the capture was cut off"
    expect_status 1 llmtop check cut.llm --budget Audio=1M --budget Heap=1G --budget Video=1M --junit junit.xml
    expect_equal "$(xpath 'concat(//testsuite/@failures, //testsuite/@errors)')" 12
}

test_a_recording_keeps_the_peak_just_before_an_exec() {
    start_job llmtop run --headless --save a.llm --interval 60 -- actor 'hold Audio 10' 'await go' \
        "spike Audio $((3 * MIB))" 'exec true'
    wait_until holds a.llm '.pid > 0'
    touch go
    finish_job 0
    expect_status 1 llmtop check a.llm --budget Audio=1M
}

test_a_recording_that_ends_at_an_untracked_program_cannot_pass() {
    start_job llmtop run --headless --save a.llm -- sh -c '
        echo $$ >pid; while [ ! -e go ]; do sleep 0.01; done; unset LD_PRELOAD; exec brief_spike'
    wait_until holds a.llm '.pid > 0'
    touch go
    finish_job 0
    expect_status 2 llmtop check a.llm --budget Heap=32M
    expect_status 2 llmtop check a.llm --process "$(cat pid)" --budget Heap=32M
    expect_said 'not judged, because the figures end at an exec'
}

test_an_untracked_helper_fails_only_a_budget_that_it_could_break() {
    local small='env -u LD_PRELOAD true' large='env -u LD_PRELOAD brief_spike'
    expect_status 0 run --budget Heap=32M --budget Total=32M -- sh -c "$small; true"
    expect_status 2 run --budget Heap=32M --junit junit.xml -- sh -c "$large; true"
    expect_match "$(xpath 'string(//error/@message)')" 'may have reached 6[4-9]\... MiB'
    expect_status 0 run --budget Heap=1G -- sh -c "$large; true"
    expect_status 124 run --budget Heap=32M --budget Audio=1M -- sh -c "$large; actor 'hold Audio $((2 * MIB))'"
}

test_a_lost_tag_is_bounded_by_what_went_into_other() {
    run --save a.llm -- actor 'hold Audio/Music 100' 'tags Level 4100' "hold Audio/Voice $((8 * MIB))"
    expect_status 2 llmtop check a.llm --budget Audio=4M
    expect_said 'Audio peaked at 100 B, and unseen may have reached 8\... MiB'
    expect_status 0 llmtop check a.llm --budget Audio=9M --budget Heap=50M
    expect_between "$(figure a.llm .default.Audio.at_most)" $((8 * MIB)) $((9 * MIB))
}

test_a_full_folder_never_passes() {
    need_small_disk
    LLM_DIR=$PWD/disk expect_no_pass on_small_disk 400k sh -c '
        (until [ -s ready ]; do sleep 0.01; done; cat /dev/zero >disk/fill; : >full) &
        llmtop run --headless --budget Audio=1M -- \
            actor "hold Audio/Music 100" "announce ready" "await full" "tags L 90" "hold Audio/Voice 50000000"'
    expect_said 'Audio peaked at (100 B, and unseen may have reached )?4[78]\... MiB'
}

test_the_kernels_high_water_mark_judges_rss() {
    local budget
    for budget in platform:Total platform:WorkingSetSize; do
        expect_status 124 run --budget $budget=32M -- actor "spike Audio $((64 * MIB))"
        expect_status 124 run --budget $budget=32M -- sh -c "actor 'hold Audio $((64 * MIB))'; true"
    done
    expect_no_pass run --budget Total=32M -- actor "spike Audio $((64 * MIB))"
}

test_a_spike_in_rss_could_have_been_in_any_resident_row() {
    start_actor_with_missed_spike
    expect_status 1 llmtop check "$probe" --budget platform:Total=32M
    expect_status 2 llmtop check "$probe" --budget FMallocUnused=32M
    expect_said 'not judged, because resident memory had a spike'
    expect_status 2 llmtop check "$probe" --budget platform:FMalloc=32M
    expect_status 0 llmtop check "$probe" --budget Total=100M --budget platform:FMalloc=100M
    expect_equal "$(cat out)" 'passed: 0 over, 2 within'
}

test_a_spike_in_the_heap_could_have_been_in_a_sampled_row() {
    LLM_OPTIONS='-LLM -LLMTAGSETS=Threads' start_probe actor "hold Audio $MIB" serve
    tell_probe "spike Loader $((64 * MIB))"
    expect_status 2 llmtop check "$probe" --budget 'Threads:*=32M'
    expect_said "not judged, because the heap's true peak fell between two samples"
    expect_status 0 llmtop check "$probe" --budget 'Threads:*=66M'
    expect_status 1 llmtop check "$probe" --budget Modules:actor=32M
    expect_status 1 llmtop check "$probe" --budget 'Functions:*=32M'
    expect_status 0 llmtop check "$probe" --budget Modules:actor=66M
}

test_a_spike_under_a_rule_never_passes_and_spares_the_other_rules() {
    printf 'function load_level = Loader\nfunction load_sound = Audio\n' >rules
    expect_no_pass run --rules rules --budget Loader=32M --save a.llm -- brief_spike
    expect_no_pass llmtop check a.llm --budget Loader=32M
    expect_no_pass llmtop check a.llm --rules rules --budget Loader=32M
    expect_no_pass run --budget 'Functions:*=32M' -- brief_spike
    expect_status 0 run --rules rules --budget Loader=70M --budget Audio=4M -- brief_spike
}

test_a_process_that_was_never_measured_is_bounded_or_not_judged() {
    dead_actor "hold Audio $((8 * MIB))"
    expect_status 2 llmtop check "$dead" --budget platform:FMalloc=4M
    expect_said "'platform:FMalloc' was never measured"
    expect_status 1 llmtop check "$dead" --budget platform:FMalloc=4M --budget Audio=1M
    expect_status 0 run --budget Total=1G --budget platform:FMalloc=1G -- true
}

test_a_killed_worker_cannot_hide_its_size() {
    local script="actor 'hold Audio $((64 * MIB))' 'raise 9'; true"
    expect_no_pass run --budget platform:Total=32M -- sh -c "$script"
    expect_status 0 run --budget platform:Total=1G -- sh -c "$script"
}

test_a_killed_worker_cannot_hide_behind_a_parent_that_ignores_it() {
    local owner
    for owner in heap mapping; do
        expect_no_pass run --budget platform:Total=32M -- elusive killed $owner
        expect_status 0 run --budget platform:Total=100M -- elusive killed $owner
    done
}

test_what_a_dead_process_mapped_after_its_last_measurement_counts() {
    start_actor "hold Audio 10"
    llmtop dump --json "$probe" >/dev/null
    tell_probe "map $((64 * MIB))"
    kill -KILL "$probe"
    wait "$probe_job" 2>/dev/null || true
    expect_no_pass llmtop check "$probe" --budget platform:Total=32M
    expect_status 0 llmtop check "$probe" --budget platform:Total=100M
}

test_a_child_that_only_touches_what_it_inherited_counts_as_resident() {
    local owner
    for owner in heap mapping; do
        expect_status 2 run --budget platform:Total=32M -- elusive touch $owner
        expect_said 'not judged, because a forked child that never allocated'
    done
    expect_status 0 run --save a.llm --budget Heap=1M --budget platform:Total=100M -- elusive touch mapping
    expect_status 0 llmtop check a.llm --budget Heap=1M
    expect_status 2 llmtop check a.llm --budget platform:Total=32M
}

test_a_brief_untracked_program_cannot_hide_behind_a_larger_process() {
    expect_status 2 run --budget Heap=32M -- elusive start "$(type -P true)"
    expect_said 'not judged, because a brief program'
    expect_status 0 run --budget Heap=1G -- elusive start "$(type -P true)"
    expect_status 2 run --budget Heap=32M -- sh -c 'actor "map 67108864"; env -i /bin/true; exit 0'
    expect_said 'not judged, because'
}

# expect_bounded CAUSE BUDGET TARGET...: 32M of that budget is in doubt, and 100M is not.
expect_bounded() {
    expect_status 2 llmtop check "${@:3}" --budget "$2=32M"
    expect_said "not judged, because .*$1"
    expect_status 0 llmtop check "${@:3}" --budget "$2=100M"
}

# The program grows and dies while llmtop is stopped, so that only the kernel knows its size.
test_a_recording_keeps_the_kernels_peak_for_a_killed_process() {
    local choice pid
    for choice in --interval=1 --process=actor; do
        start_job llmtop run --headless --save a.llm $choice -- actor 'announce pid' 'await go' "map $((64 * MIB))" 'raise 9'
        pid=$(announced pid)
        wait_until holds a.llm ".pid == $pid"
        kill -STOP "$job"
        wait_until is_stopped "$job"
        touch go
        wait_until grep -q '^State:.Z' "/proc/$pid/status"
        kill -CONT "$job"
        finish_job 137
        expect_bounded 'was killed' platform:Total a.llm
        rm pid go
    done
    expect_status 0 llmtop check a.llm --budget Heap=1M
}

test_every_capture_keeps_the_size_of_an_untracked_helper() {
    local script='env -u LD_PRELOAD brief_spike; true'
    run --save a.llm --csv engine -- sh -c "$script"
    run --csv long --format long -- sh -c "$script"
    llmtop record a.llm -o b.llm
    llmtop csv a.llm -o - >converted.csv
    llmtop csv converted.csv -o converted
    expect_rectangular converted.csv long/*.csv
    local target
    for target in a.llm b.llm engine/LLM_*.csv long/LLMLong_*.csv converted.csv converted/LLM_*.csv; do
        expect_bounded 'reached that size unseen' Heap "$target"
    done
    expect_status 0 llmtop check a.llm --baseline b.llm

    run --save chosen.llm --process sh -- sh -c "$script"
    expect_status 0 llmtop check chosen.llm --budget Heap=32M --budget platform:Total=32M
}

test_a_descendant_that_is_not_in_the_capture_counts_unless_a_process_was_chosen() {
    run --save a.llm --csv engine --interval 600 -- sh -c 'brief_spike; true'
    expect_status 1 llmtop check a.llm --budget Heap=32M
    expect_status 1 llmtop check a.llm --budget platform:Total=32M
    expect_status 0 llmtop check a.llm --process sh --budget Heap=32M --budget platform:Total=32M
    run --save b.llm --interval 600 -- sh -c 'brief_spike; actor "map 83886080"; true'
    expect_bounded 'not in this capture.*--process' Heap b.llm
    expect_bounded 'not in this capture' Heap engine/LLM_*.csv
    run --save chosen.llm --process sh -- sh -c 'brief_spike; true'
    expect_status 0 llmtop check chosen.llm --budget Heap=32M --budget platform:Total=32M
}

test_csv_in_the_engines_format_keeps_a_peak_that_its_rows_missed() {
    start_actor_with_missed_spike
    llmtop csv "$probe" --count 1 -o engine
    expect_bounded 'between two rows' Heap engine/LLM_*.csv
    expect_bounded 'between two rows' platform:Total engine/LLM_*.csv
    expect_status 0 llmtop check engine/LLM_*.csv --baseline engine/LLM_*.csv
}

test_each_target_has_its_own_cases() {
    run --save a.llm -- actor "hold Audio $MIB"
    run --save b.llm -- actor "hold Audio $((3 * MIB))"
    local budget
    for budget in 0:4M 1:2M 1:1K; do
        expect_status "${budget%:*}" llmtop check a.llm b.llm --budget "Audio=${budget#*:}" --junit junit.xml
        expect_equal "$(xpath '//testcase/@name' | sort | xargs)" 'name=Audio in a.llm name=Audio in b.llm'
    done
    expect_status 124 run --budget Audio=1K --junit junit.xml -- sh -c 'actor "hold Audio 2000"; actor "hold Audio 3000"'
    expect_equal "$(xpath '//testcase/@name' | xargs)" 'name=Audio name=Audio #2'
}

# expect_generous_budgets_to_pass COMMAND...
expect_generous_budgets_to_pass() {
    need "$1"
    expect_status 0 run "${GENEROUS[@]}" --save a.llm -- "$@"
    expect_status 0 llmtop check a.llm "${GENEROUS[@]}"
    expect_status 0 run --baseline a.llm --tolerance 100%,8M -- "$@"
}

test_a_script_with_pipelines_passes() {
    expect_generous_budgets_to_pass bash -c 'for i in 1 2 3; do yes | head -1; (echo "$(seq 99 | sort | wc -l)"); done'
}

test_a_build_passes() {
    need cc
    echo 'int main(void) { return 0; }' >a.c
    expect_generous_budgets_to_pass env -u MAKEFLAGS make -B a
}

test_interpreters_pass() {
    expect_generous_budgets_to_pass perl -e 'my @a = map { "x" x 100 } 1 .. 99999'
    expect_generous_budgets_to_pass python3 -c 'a = [str(i) * 9 for i in range(200000)]'
}

run_tests
