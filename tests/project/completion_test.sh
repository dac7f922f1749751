#!/bin/bash
# The Tab key, in a real bash.
# shellcheck source=../console/tmux.sh
source "$SOURCE_DIR/tests/console/tmux.sh"
# shellcheck source=../cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"

open_completing_shell() {
    open_shell
    enter "source '$SOURCE_DIR/contrib/completion/llmtop'"
}

# completes TYPED RESULT: the # shows that bash is done, and where it left the cursor.
completes() {
    press C-u C-l
    press -l -- "$1"
    press Tab '#'
    see "^shell\\\$ $2#\$"
}

test_subcommands_options_and_their_values() {
    open_completing_shell
    completes 'llmtop pro' 'llmtop prometheus '
    completes 'llmtop help du' 'llmtop help dump '
    completes 'llmtop --ver' 'llmtop --version '
    completes 'llmtop run --he' 'llmtop run --he'
    completes 'llmtop run --hea' 'llmtop run --headless '
    completes 'llmtop csv --hea' 'llmtop csv --hea'
    completes 'llmtop csv 1 --format l' 'llmtop csv 1 --format long '
    completes 'llmtop csv --format=u' 'llmtop csv --format=ue '
}

test_files_and_folders() {
    mkdir saved
    touch 'soak test.llm'
    open_completing_shell
    completes 'llmtop so' 'llmtop soak\\ test.llm '
    completes 'llmtop csv 1 -o sa' 'llmtop csv 1 -o saved/'
    completes 'llmtop csv 1 -o so' 'llmtop csv 1 -o so'
    completes 'llmtop dump --json so' 'llmtop dump --json soak\\ test.llm '
    completes 'llmtop dump 1 so' 'llmtop dump 1 so'
    completes 'llmtop check --budget platform:Total=so' 'llmtop check --budget platform:Total=so'
    completes 'llmtop report 1 --baseline=so' 'llmtop report 1 --baseline=soak\\ test.llm '
}

test_the_pids_of_tracked_processes() {
    start_actor 'announce actor.pid'
    open_completing_shell
    completes 'llmtop exec ' "llmtop exec $probe "
    completes "llmtop ${probe:0:1}" "llmtop $probe "
    completes 'llmtop csv --interval 1 ' "llmtop csv --interval 1 $probe "
    completes 'llmtop clean ' 'llmtop clean '
}

test_the_pids_of_untracked_processes_for_scan_and_attach() {
    open_completing_shell
    local subcommand
    for subcommand in scan attach; do
        enter "COMP_WORDS=(llmtop $subcommand '') COMP_CWORD=2; _llmtop llmtop ''; printf '%s\\n' \"\${COMPREPLY[@]}\" >$subcommand"
        wait_until grep -qsx $$ $subcommand
    done
}

test_the_moment_after_a_target() {
    touch soak.llm
    open_completing_shell
    completes 'llmtop dump --json soak.llm@p' 'llmtop dump --json soak.llm@peak '
    completes 'llmtop 4121@p' 'llmtop 4121@peak '
    completes 'llmtop check soak.llm@menu..e' 'llmtop check soak.llm@menu..end '
    completes 'llmtop diff soak.llm@start @p' 'llmtop diff soak.llm@start @peak '
    completes 'llmtop exec soak.llm@peak fil' 'llmtop exec soak.llm@peak filter '
    completes 'llmtop run --summ' 'llmtop run --summary '
}

test_the_commands_of_exec() {
    touch filter.txt
    open_completing_shell
    completes 'llmtop exec 1 fil' 'llmtop exec 1 filter '
    completes 'llmtop exec 1 chart stats.M' 'llmtop exec 1 chart stats.MaxPerGroup '
    completes "llmtop exec 1 'stat llmo" "llmtop exec 1 'stat llmoverhead' "
    completes 'llmtop exec 1 stat\ group\ e' 'llmtop exec 1 stat\\ group\\ enable '
    completes 'llmtop exec 1 cs' 'llmtop exec 1 csv\\ '
    completes 'llmtop exec 1 Tot' 'llmtop exec 1 Tot'
}

test_the_program_of_run_and_its_arguments() {
    touch map.txt
    open_completing_shell
    completes 'llmtop run --budget stat:a=1 -- llmto' 'llmtop run --budget stat:a=1 -- llmtop '
    completes 'llmtop run --budget stat:a=1 llmto' 'llmtop run --budget stat:a=1 llmtop '
    completes 'llmtop run actor ma' 'llmtop run actor map.txt '
    completes 'llmtop run actor --hea' 'llmtop run actor --hea'
}

run_tests
