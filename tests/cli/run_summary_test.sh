#!/bin/bash
# llmtop run --summary.

# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"
readonly MIB=1048576

summarize() {
    expect_status 0 llmtop run --headless --summary -- "$@"
    expect_no_match "$(cat err)" '.{81}'
}

# The size and the first word of each row.
rows() {
    awk '/^[ ~] / { sub(/^~/, ""); printf "%s %s; ", $1, $3 }' "${1:-err}"
}

# on_terminal COMMAND: what it printed is in the file "screen".
on_terminal() {
    need script
    script -qec "$1" /dev/null </dev/null | tr -d '\r' >screen
}

test_a_spike_that_nobody_saw_is_named_by_function() {
    summarize owner keep 3 long 2 spike 40 keep 1
    expect_said 'owner \([0-9]+\) peaked at 4[5-9]\.[0-9] MiB RSS$'
    expect_said 'its heap peaked at 45\.0[0-9] MiB'
    expect_match "$(rows)" '^40.00 spike; 3.00 keep; 2.00 a_function_whose_name[a-z_]*\.\.\.; $'
    expect_match "$(cat err)" ' spike in owner$'
    expect_equal "$(cat out)" ""
    expect_nothing_left
}

test_tags_stand_without_their_children() {
    summarize actor "hold World $MIB" "hold World/Meshes $((4 * MIB))" "spike Burst $((20 * MIB))"
    expect_equal "$(rows)" '20.00 Burst; 4.00 World/Meshes; 1.00 World; '
}

test_it_is_about_the_process_with_the_highest_peak() {
    cp "$BUILD_DIR/tests/cli/owner" largest
    summarize sh -c 'owner spike 20; ./largest spike 50; owner keep 30; true'
    expect_said 'of 4 processes, largest \([0-9]+\) peaked highest'
    expect_equal "$(rows)" '50.00 spike; '
    expect_nothing_left
}

test_a_program_before_an_exec_counts() {
    summarize actor "spike Burst $((30 * MIB))" 'exec true'
    expect_equal "$(rows)" '30.00 Burst; '
}

test_mappings_lead_where_they_are_larger() {
    summarize owner keep 2 map 24
    expect_match "$(rows)" '^2[34]\.[0-9]+ map_arena; 2.00 keep; $'
}

# The run has frozen the process once it holds its segment open.
test_mappings_that_are_gone_at_the_end_are_named() {
    mkfifo input
    exec 7<>input
    start_job sh -c 'exec llmtop run --headless --summary -- owner map 39 await 0 unmap 0 <input'
    announced job.out >/dev/null
    wait_until has_kept_segment_open "$job"
    echo >&7
    finish_job 0
    expect_match "$(rows job.err)" '^3[0-9]\.[0-9]+ map_arena; '
}

# A reading of RSS opens it too, but not for long enough to be asleep meanwhile.
has_kept_segment_open() {
    local before
    before=$(grep ctxt "/proc/$1/status")
    grep -q '^State:.S' "/proc/$1/status" && find "/proc/$1/fd" -lname '*.llmseg' | grep -q . &&
        [ "$before" = "$(grep ctxt "/proc/$1/status")" ]
}

test_resident_stands_beside_requested_and_decides_the_order() {
    mkfifo input
    exec 7<>input
    start_job sh -c 'exec llmtop run --headless --summary -- owner keep 8 untouched 200 await 0 <input'
    llmtop dump --json "$(announced job.out)" >/dev/null
    echo >&7
    finish_job 0
    expect_equal "$(rows job.err)" '8.00 keep; 200.00 leave_untouched; '
    expect_match "$(cat job.err)" 'leave_untouched in owner \(~?([0-2]\.[0-9]+|<0.01) resident\)$'
}

test_a_block_that_was_never_measured_is_bounded_by_the_peak_rss() {
    summarize owner untouched 500
    expect_match "$(cat err)" ' 500\.00 MiB  leave_untouched in owner \([~<]?(<0|[0-9])\.[0-9]+ resident\)$'
}

test_a_killed_program_has_the_peak_rss_that_the_kernel_saw() {
    expect_status 137 llmtop run --headless --summary actor "hold Audio $((50 * MIB))" 'raise 9'
    expect_said 'actor \([0-9]+\) peaked at (>=)?(4[5-9]|5[0-9])\.[0-9] MiB RSS$'
    expect_equal "$(tail -n 1 err | xargs)" '50.00 MiB Audio'
}

test_growth_is_named_with_its_rate() {
    summarize stages hold leak
    expect_match "$(tail -n 1 err)" '^llmtop: leak grew (5[5-9]|6[0-5])[.0-9]* MiB a minute for '
    summarize stages leak steady
    expect_no_match "$(cat err)" grew
}

test_it_is_the_default_on_a_terminal_with_no_other_output() {
    on_terminal 'llmtop run --headless owner spike 9'
    expect_equal "$(rows screen)" '9.00 spike; '
    local command
    for command in '--no-summary owner' '--save a.llm owner' '--budget Heap=1G owner' 'owner 2>&1 | cat'; do
        on_terminal "llmtop run --headless $command"
        expect_no_match "$(cat screen)" peaked
    done
    expect_status 2 llmtop run --headless --summary --no-summary owner
}

test_the_program_keeps_its_status() {
    expect_status 3 llmtop run --headless --summary actor "hold Audio $MIB" 'exit 3'
    expect_equal "$(rows)" '1.00 Audio; '
}

# The compiler is stripped, and its collector maps its own pages.
test_a_compiler_ends_by_naming_what_held_its_peak() {
    need g++
    printf '#include <regex>\nint main() { return 0; }\n' >a.cpp
    on_terminal 'llmtop run --headless -- g++ -c a.cpp'
    expect_match "$(cat screen)" '^llmtop: of [0-9]+ processes, cc1plus '
    expect_match "$(grep -A 5 'own mmap calls' screen)" ' MiB  [A-Za-z_:]{4,}.* in cc1plus$'
    expect_no_match "$(cat screen)" '.{81}'
}

run_tests
