#!/bin/bash
# Unusual turns in a program's life: it runs on, and the figures are right or say that they are not.
# shellcheck source=tests/hook/lib.sh
. "$SOURCE_DIR/tests/hook/lib.sh"

make_plugin() {
    compile plugin.so probes/hazards.c -DPLUGIN -shared -fPIC
}

test_llm_init_does_not_deadlock_with_a_plugin_that_calls_it() {
    make_plugin
    expect_status 0 timeout 20 hazards init_during_dlopen </dev/null
}

test_a_death_in_a_librarys_destructor_leaves_the_segment() {
    make_plugin
    expect_status 137 hazards killed_in_a_destructor -LLM
    expect_match "$(llmtop list)" ' dead .* hazards$'
}

test_a_segment_with_a_second_link_is_listed() {
    expect_status 137 hazards killed -LLM
    ln "$LLM_DIR"/*.llmseg kept.llmseg
    expect_match "$(llmtop list)" ' dead .* hazards$'
}

test_a_crash_loop_leaves_only_the_newest_segments() {
    local round
    observe hazards tagged
    for round in {1..25}; do
        expect_status 137 bash -c 'echo $$; exec hazards killed -LLM'
        mv out "pid$round"
    done 2>/dev/null
    expect_equal "$(llmtop list | awk '$2 == "dead" { print $1 }')" "$(cat pid9 pid{10..25})" "dead processes"
    look
    expect_tag Tagged 100 1
}

test_the_process_that_died_last_is_kept_however_old() {
    local round
    observe hazards tagged
    for round in {1..20}; do
        expect_status 137 hazards killed -LLM
    done 2>/dev/null
    expect_status 0 hazards tagged -LLM </dev/null
    kill -KILL "$probe"
    wait "$probe" 2>/dev/null || true
    expect_status 0 hazards tagged -LLM </dev/null
    expect_status 0 llmtop run --headless true
    look
    expect_figure '[.state, .default.Tagged.bytes]' '["dead",100]'
}

test_broken_pipes_do_not_push_out_a_killed_server() {
    # shellcheck disable=SC2016 # for the inner shell
    expect_status 0 env --default-signal=PIPE llmtop run --headless -- bash -c '
        perl -e "\$kept = 1 x 5000000; kill KILL, \$\$"
        for _ in {1..20}; do yes | head -1; done'
    expect_equal "$(llmtop list | awk '$2 == "dead" { print $NF }' | uniq -c | xargs)" "1 perl 16 yes" "dead processes"
}

test_the_children_of_a_child_without_a_segment_run_untracked() {
    observe hazards descendants_without_segments
    expect_losses '{"Children":1}'
}

test_a_child_of_vfork_does_not_take_over_a_fresh_childs_tracker() {
    observe hazards vfork_in_a_fresh_child
    expect_tag Child 77 1
}

test_a_childs_losses_are_not_its_parents() {
    observe hazards misuse_in_a_fresh_child
    expect_losses '{}'
}

test_a_push_counts_in_a_threads_destructor() {
    observe hazards push_as_a_thread_ends
    expect_tag Late 9 1
    expect_losses '{}'
}

test_a_block_that_moves_between_tags_makes_no_peak_of_two() {
    start_probe hazards one_block_under_two_tags -LLM
    llmtop csv "$probe" -o - --interval 0.001 --count 500 >rows.csv
    expect_between "$(awk -F, '$2 == "default" && $3 == "Both" && $5 > most { most = $5 } END { print most }' rows.csv)" \
        $((10 * MIB)) $((11 * MIB)) "the parent's peak"
}

test_the_segment_stays_sparse_after_a_failed_exec() {
    observe hazards lock_all_after_a_failed_exec
    expect_between "$(du -sk "$LLM_DIR" | cut -f1)" 1 2048 "KiB in the folder"
}

test_llmcsv_goes_on_in_a_daemon() {
    hazards daemonise -LLMCSV=csv | cat
    expect_equal "$(grep -l '\<Daemon,' csv/LLM_Pid*.csv | wc -l)" 1 "files with the daemon's tag"
}

test_a_program_under_a_sanitizer_runs() {
    local sanitizer
    for sanitizer in thread address; do
        compile "$sanitizer" probes/hazards.c "-fsanitize=$sanitizer" -DLLM_ENABLED=0
        export ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0
        setarch -R "./$sanitizer" tagged </dev/null >/dev/null || skip "-fsanitize=$sanitizer does not run here"
        expect_status 0 setarch -R llmtop run --headless "./$sanitizer" tagged </dev/null
    done
}

run_tests
