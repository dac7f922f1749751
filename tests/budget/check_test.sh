#!/bin/bash
# llmtop check, and the same options on run and in the console.
# shellcheck disable=SC2016 # scripts for inner shells are in single quotes

# Both put an 'actor' on the path, and the later one wins.
# shellcheck source=tests/console/tmux.sh
source "$SOURCE_DIR/tests/console/tmux.sh"
# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"
readonly MIB=1048576

# save FILE ACTION...
save() {
    llmtop run --headless --save "$1" -- actor "${@:2}"
}

xpath() {
    xmllint --xpath "$1" junit.xml
}

test_a_peak_may_reach_its_budget_but_not_pass_it() {
    save a.llm "hold Audio $((2 * MIB))"
    expect_status 0 llmtop check a.llm --budget Audio=2M
    expect_equal "$(cat out)" "passed: 0 over, 1 within"
    expect_status 1 llmtop check a.llm --budget Audio=$((2 * MIB - 1))
    expect_match "$(cat out)" '^OVER  Audio peaked at 2.00 MiB, 1 B over its budget'
}

test_a_spike_between_samples_counts() {
    save a.llm "spike Audio $((8 * MIB))"
    expect_equal "$(figure a.llm .default.Audio.bytes)" 0
    expect_status 1 llmtop check a.llm --budget Audio=7M
    expect_no_match "$(cat out)" sampled
    dead_actor "spike Audio $((8 * MIB))"
    expect_status 1 llmtop check "$dead" --budget Audio=7M
}

test_a_sampled_peak_is_called_so() {
    start_actor "hold Audio $((8 * MIB))"
    expect_status 0 llmtop check "$probe" --budget MMIO=4M
    expect_match "$(cat out)" 'MMIO is only sampled'
    expect_status 1 llmtop check "$probe" --budget Total=8M
    expect_match "$(cat out)" '^OVER  Total peaked at .* \(sampled\)'
}

test_a_file_of_the_first_format_keeps_its_meaning() {
    save a.llm "hold Audio $MIB" "hold World/Meshes $((3 * MIB))" "hold World/Sky $((2 * MIB))"
    expect_status 1 llmtop check a.llm --budgets "$SOURCE_DIR/tests/budget/budgets.txt" --all
    expect_equal "$(sed -E 's/ peaked.* of / /' out)" "OVER  World/Sky 1.50 MiB
ok    World/Meshes 4.00 MiB
ok    summary:World 8.00 MiB
ok    Audio 3.00 MiB
ok    Heap 1.00 GiB
FAILED: 1 over, 4 within"
}

test_what_cannot_be_judged_never_passes() {
    save a.llm "hold Audio $MIB"
    expect_status 2 llmtop check a.llm --budget Audio=1G --budget Audoi=1G
    expect_said "no row matches the budget for 'Audoi'"
    expect_status 2 llmtop check a.llm --budget Audio=1 --budget 'Video*=1G'
    expect_status 2 llmtop check a.llm --budget Assets:Hero=1G
    expect_said '--tagsets Assets'
    expect_status 2 llmtop check a.llm --budget platfrom:Total=1G
    expect_said 'the groups are default'
    expect_status 2 llmtop check a.llm
    echo '# nothing' >empty
    expect_status 2 llmtop check a.llm --budgets empty
    expect_status 2 llmtop check a.llm --budget Audio=baseline
    head -c 20 a.llm >cut.llm
    expect_status 2 llmtop check cut.llm --budget Audio=1G
    expect_status 2 llmtop check a.llm --baseline cut.llm
    start_probe actor serve # which is not tracked
    expect_status 2 llmtop check "$probe" --baseline a.llm --tolerance 1G
    dead_actor "hold Audio $MIB"
    expect_status 2 llmtop check "$dead" --budget Total=1G
    expect_said "'Total' was never measured"
}

test_a_budget_in_the_wrong_group_or_without_its_parent_gets_the_whole_name() {
    save a.llm "hold World/Meshes $MIB" "hold World/StaticSky $MIB"
    expect_status 2 llmtop check a.llm --budget meshes=1G --budget FMalloc=1G --budget platform:World=1G --budget Sky=1G
    expect_said "for 'meshes'; did you mean 'World/Meshes'?"
    expect_said "for 'FMalloc'; did you mean 'platform:FMalloc'?"
    expect_said "for 'platform:World'; did you mean 'World'?"
    expect_said "for 'Sky'; check its spelling"
}

test_a_baseline_allows_the_larger_of_its_two_tolerances() {
    save base.llm "hold Big $((20 * MIB))" "hold Small 1000"
    save same.llm "hold Big $((21 * MIB - 300000))" "hold Small 200000" "hold New 50000"
    expect_status 0 llmtop check same.llm --baseline base.llm --tolerance 5%,256K
    expect_status 1 llmtop check same.llm --baseline base.llm --tolerance 5%
    expect_equal "$(awk '/^OVER/ { print $2 }' out | sort | xargs)" "New Small"
    expect_status 1 llmtop check same.llm --baseline base.llm --tolerance 256K
    expect_equal "$(awk '/^OVER/ { print $2 }' out | sort | xargs)" "Big Heap"
    expect_status 0 llmtop check base.llm --baseline base.llm --tolerance 0
}

test_junit_holds_each_check_and_awkward_names() {
    need xmllint
    save a.llm "hold <b>&\"]]>"$'\e\xff\xef\xbf\xbf'" $((2 * MIB))" "hold Audio 10"
    expect_status 2 llmtop check a.llm --budget '<*=1M' --budget Audio=1M --budget Video=1M --junit junit.xml
    expect_equal "$(xpath 'concat(//testsuite/@tests, //testsuite/@failures, //testsuite/@errors)')" 311
    expect_equal "$(xpath 'string(//testcase[failure]/@name)')" '<b>&"]]>\x1b\xff\xef\xbf\xbf'
    expect_equal "$(xpath 'string(//testcase[error]/@name)')" Video
    expect_status 2 llmtop check missing.llm --budget Audio=1M --junit junit.xml
    expect_match "$(xpath 'string(//error/@message)')" missing.llm
    expect_status 2 llmtop check a.llm --budget Audio=1M --junit a.llm
    expect_status 0 llmtop check a.llm --budget Audio=1M
    expect_status 2 llmtop check a.llm --budget Audio=1M --junit /dev/full
}

test_a_forgotten_file_name_costs_no_capture() {
    save a.llm "hold Audio 10"
    cp a.llm b.llm
    expect_status 2 llmtop check --junit a.llm b.llm --budget Audio=1M
    expect_said "'a.llm' is a capture"
    expect_status 2 llmtop run --headless --junit a.llm --budget Audio=1M -- actor "hold Audio 10"
    expect_status 2 llmtop stacks -o a.llm b.llm
    cmp a.llm b.llm
    echo damage >>b.llm
    expect_status 2 llmtop stacks -o b.llm a.llm
    expect_said "'b.llm' is a capture"

    for _ in first again; do
        expect_status 0 llmtop check a.llm --budget Audio=1M --junit junit.xml
        expect_status 0 llmtop stacks a.llm -o stacks.txt
    done
}

test_run_gives_the_first_status_that_applies() {
    local run=(llmtop run --headless) big="spike Audio $((2 * MIB))"
    expect_status 0 "${run[@]}" --budget Audio=2M -- actor "$big"
    expect_status 124 "${run[@]}" --budget Audio=1M -- actor "$big"
    expect_said 'OVER  Audio peaked at 2.00 MiB'
    expect_equal "$(cat out)" "" "the program's output"
    expect_status 3 "${run[@]}" --budget Audio=1M -- actor "$big" 'exit 3'
    expect_status 2 "${run[@]}" --budget Audio=1M --budget Video=1M -- actor "$big"
    expect_status 125 "${run[@]}" --budget Audio=1M --junit no/such.xml -- actor 'announce started'
    expect_status 2 "${run[@]}" --budget Audio=1X -- actor 'announce started'
    [ ! -e started ] || fail "the program was started"
    expect_nothing_left
}

test_run_holds_every_process_and_image_to_the_budgets() {
    need xmllint
    expect_status 124 llmtop run --headless --budget Audio=1M --junit junit.xml -- sh -c '
        actor "spike Audio 2097152"; actor "hold Audio 10"; actor "spike Audio 3145728" "exec true"
        actor "spike Audio 4194304" "raise 9"; actor detach "await go" "spike Audio 5242880"; touch go'
    expect_equal "$(awk '/OVER/ { print $6 }' err | xargs)" "5.00 4.00 3.00 2.00"
    expect_equal "$(xpath 'count(//failure)')" 4
}

test_run_holds_only_the_baselines_program_to_it() {
    save base.llm "hold Audio $MIB"
    cp "$BUILD_DIR/tests/cli/actor" helper
    expect_status 0 llmtop run --headless --baseline base.llm -- \
        sh -c './helper "hold Audio 9000000"; actor "hold Audio 1048576"; true'
    expect_status 124 llmtop run --headless --baseline base.llm -- sh -c 'actor "hold Audio 2000000"; true'
    expect_status 124 llmtop run --headless --baseline base.llm -- ./helper "hold Audio 2000000"
}

test_a_csv_capture_is_judged_on_its_highest_row() {
    printf 'Total,TrackedTotal,Untracked,Audio,\n9.00,1.00,8.00,1.00,\n12.00,4.00,8.00,4.00,\n9.00,1.00,8.00,1.00,\n' >a.csv
    sed 's/12.00,4.00,8.00/14.00,4.00,10.00/' a.csv >b.csv
    expect_status 0 llmtop check a.csv --budget Audio=4M
    expect_status 1 llmtop check a.csv --budget Audio=3.99M
    expect_match "$(cat out)" '^OVER  Audio peaked at 4.00 MiB \(sampled\)'
    expect_status 1 llmtop check b.csv --baseline a.csv
    expect_equal "$(awk '/^OVER/ { print $2 }' out)" Total
    head -1 a.csv >header.csv
    expect_status 2 llmtop check header.csv --budget Audio=4M
}

test_run_judges_tag_sets_too() {
    expect_status 124 llmtop run --headless --budget Modules:actor=1M -- actor "hold Audio $((2 * MIB))"
    expect_said 'OVER  Modules:actor peaked at 2.00 MiB, '
    expect_status 124 llmtop run --headless --tagsets Threads --budget Threads:actor=1M -- actor "hold Audio $((2 * MIB))"
    expect_said 'OVER  Threads:actor peaked at 2.00 MiB \(sampled\)'
}

test_the_console_shows_budgets_and_warns_of_a_breach() {
    start_actor "hold Audio $MIB"
    open_shell
    enter "llmtop $probe --budget Audio=2M"
    see 'PEAK +BUDGET'
    see ' Audio +1.00 +1.00 +2.00'
    lacks 'over its budget' || fail "a warning came too early"
    tell_probe "spike Audio $((2 * MIB))"
    see '!Audio +1.00 +3.00 +2.00'
    see '^! Audio peaked at 3.00 MiB, 1.00 MiB over its budget of 2.00 MiB'
    enter ':budget Audio=5M'
    see ' Audio +1.00 +3.00 +5.00'
    press q
}

test_an_attended_run_shows_the_breach_and_fails() {
    open_shell
    enter 'llmtop run --budget Audio=1M -- actor "spike Audio 2097152"; echo "status $?"'
    see '^! Audio peaked at 2.00 MiB'
    press q
    see '^status 124'
}

run_tests
