#!/bin/bash
# From the real console to the code of programs that have no tags.

# shellcheck source=tests/console/tmux.sh
source "$SOURCE_DIR/tests/console/tmux.sh"

# The library's first function, with a change in blocks of at least 100.
audit_log_leads() {
    screen | grep -A 1 -E '^  ▾.slow_leak' | grep -Eq '^ +!?audit_log +~?[0-9].* ~?\+[0-9,]{3,}( |$)'
}

test_a_small_leak_beside_a_churning_cache_is_found_and_named() {
    build_preload stepped_clock
    start_probe llmtop run --headless --save leak.llm -- slow_leak lockstep
    open_shell
    enter "LD_PRELOAD=$PWD/stepped_clock.so llmtop $probe"
    see '^ +cache_put +~[12][0-9]\.'

    enter ':stacks Untagged'
    see 'stacks:Untagged'
    step_until shows '^ +cache_put +[12][0-9]\.'
    press m
    enter ':sort blk'
    see 'mark:'
    step
    wait_until audit_log_leads

    press g j j Enter
    see '^▾ audit_log  slow_leak\.c:[0-9]+ |^▾ audit_log  +~?[0-9]'
    see '^ ▾ serve '
    press q

    step_until shows '^! .* has grown'
    expect_match "$(screen)" '^! audit_log has grown ~?[0-9.]+ [KM]iB a minute for [0-9]+ seconds'
    expect_equal "$(screen | grep -c 'has grown')" 1 "warnings of growth"

    stop_probe
    expect_match "$(llmtop exec leak.llm 'calls audit_log')" '^ ▾ serve '
}

test_redis_shows_its_list_and_string_functions_at_once() {
    need redis-server redis-benchmark redis-cli
    open_shell
    enter "llmtop run -- redis-server --port 0 --unixsocket $PWD/redis.sock --save ''"
    on_exit 'redis-cli -s redis.sock shutdown nosave'
    wait_until test -S redis.sock
    redis-benchmark -s redis.sock -t lpush,set -r 100000 -n 100000 -d 100 -P 32 -q >/dev/null
    see '^ +lp[A-Z][A-Za-z]+ +~[0-9]'
    see '^ +(create[A-Za-z]*StringObject|sds[a-z]+) +~[0-9]'
}

test_a_moment_that_the_program_named_is_compared_with() {
    start_probe env LLM_OPTIONS=-LLM actor
    tell_probe 3 Audio
    tell_probe mark level loaded
    tell_probe 2 Audio
    expect_match "$(llmtop exec "$probe" 'stat llm' 'mark level loaded')" 'Audio +5\.00 +5\.00 +\+2\.00 +2 +\+1 '
}

test_an_untracked_process_is_told_the_whole_remedy() {
    open_shell
    enter "llmtop $$"
    see "'scan' finds leaks as it is$"
    enter ':stacks Untagged'
    see "^process $$ is not tracked; start it with"
}

test_a_process_that_gains_the_tracker_gets_the_usual_first_screen() {
    open_shell
    mkfifo go
    enter "(read -r <go; exec llmtop run --exec -- sleep 100) & llmtop \$!; kill \$!"
    see '\[3:Platform\].*\[llmmappings\]'
    echo >go
    see '^\[1:LLM\] +2:LLMFULL +3:Platform +4:Overhead +Modules'
    see '^LLM  the heap'
    press Q
}

run_tests
