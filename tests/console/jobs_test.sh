#!/bin/bash
# The real console answers keys while its background jobs are held back, and shows their results afterwards.

# shellcheck source=tests/console/tmux.sh
source "$SOURCE_DIR/tests/console/tmux.sh"
# shellcheck source=tests/symbols/common.sh
source "$SOURCE_DIR/tests/symbols/common.sh"

# open_console ARGUMENT...
open_console() {
    build_preload held_jobs
    open_shell
    on_exit 'rm -f hold'
    enter "LD_PRELOAD=./held_jobs.so llmtop $*"
}

expect_keys_answered() {
    press '?'
    see '^HELP'
    press q
    wait_until lacks '^HELP'
}

release_jobs() {
    rm hold
    wait_until lacks "$1"
}

expect_no_load_on_the_key_thread() {
    [ ! -e slow_keys ] || fail "symbols were loaded on the thread that answers keys"
}

expect_figures_first_and_functions_later() {
    touch hold
    open_console "$@"
    see '^Loading symbols: 0%'
    see 'Untagged +0\.4[89] '
    expect_keys_answered
    expect_no_match "$(screen)" keep_direct
    release_jobs Loading
    see 'keep_direct +0\.48 '
    expect_no_load_on_the_key_thread
}

test_a_live_process_is_shown_before_its_symbols_are_loaded() {
    start_shop
    tell_each direct
    expect_figures_first_and_functions_later "$probe"
}

test_so_is_a_dead_one() {
    dead_shop direct
    expect_figures_first_and_functions_later "$dead"
}

test_so_is_a_recording_that_lacks_its_names() {
    mkdir unstripped
    cp "$BUILD_DIR/tests/symbols/shop" unstripped/
    strip -o shop unstripped/shop
    LD_LIBRARY_PATH=$BUILD_DIR/.libs save a.llm ./shop direct
    expect_figures_first_and_functions_later a.llm --symbols unstripped
}

test_functions_stay_while_those_of_a_plugin_are_loaded() {
    build_plugin libplug.so
    start_shop
    tell_each direct
    open_console "$probe"
    see keep_direct
    touch hold
    tell_each ./libplug.so
    see '^Loading symbols'
    expect_keys_answered
    see keep_direct
    release_jobs Loading
    see fill_cache
    expect_no_load_on_the_key_thread
}

test_a_call_tree_is_shown_before_its_lines_are_loaded() {
    start_shop
    tell_each direct
    open_console "$probe"
    see keep_direct
    touch hold
    enter ':calls keep_direct'
    see '^Loading source lines'
    see obey
    expect_keys_answered
    release_jobs Loading
    see "shop\.c:$(line_of 'the direct call' shop.c)"
    expect_no_load_on_the_key_thread
}

test_a_run_that_records_loads_its_lines_in_the_background() {
    mkfifo input
    exec 7<>input
    touch hold
    open_console 'run --save a.llm shop direct <input' 7>&-
    see '^Loading symbols'
    expect_keys_answered
    release_jobs Loading
    wait_until has_lines a.llm
    expect_no_load_on_the_key_thread
}

has_lines() {
    grep -qs 'shop\.c' "$1"
}

test_a_seek_leaves_the_view_as_it_was_until_it_has_ended() {
    printf '%s\n' Audio 1 2 3 4 5 >game.csv
    open_console game.csv
    see 'Audio +5\.00 '
    enter ':seek start'
    see 'Audio +1\.00 '
    touch hold
    press '>' '>'
    see '^Seeking: 0%'
    see ' 3/5 '
    expect_keys_answered
    see 'Audio +1\.00 '
    release_jobs Seeking
    see 'Audio +3\.00 '
}

run_tests
