#!/bin/bash
# The Lua module in the stock interpreter and in an engine, as the console shows it.
# shellcheck source=tests/tracker/lib.sh
. "$SOURCE_DIR/tests/tracker/lib.sh"

export LUA_CPATH="$BUILD_DIR/contrib/lua/.libs/?.so"
# Or `stat dumpframe` would take the probe's wait for a stall, and show that in place of the last frame.
export LLM_OPTIONS=t.HitchFrameTimeThreshold=80000

need_lua() {
    need lua5.4 jq "$BUILD_DIR/tests/lua/engine"
}

run_case() {
    need_lua
    start_probe llmtop run --headless -- lua5.4 "$SOURCE_DIR/tests/lua/cases.lua" "$1"
}

# Prints "CALLS OUTER>INNER" for each scope of the last frame, sorted.
paths() {
    llmtop exec "$probe" 'stats.MaxPerGroup 1000' 'stat dumpframe' | sed 's/▾/ /' | awk -F '  +' '
        $3 ~ /^[0-9,]+$/ && $4 ~ /s$/ {
            depth = match($0, /[^ ]/)
            path[depth] = (depth > 5 ? path[depth - 2] ">" : "") $2
            print $3, path[depth]
        }' | sort
}

# What lies inside the case, with no files and lines.
paths_in_case() {
    paths | sed -E 's/ \(cases.lua:[0-9]+\)//g' | sed -n 's/ main chunk (cases.lua)>case>/ /p' | sort
}

expect_nothing_lost() {
    look
    expect_losses '{}'
    stop_probe
}

# expect_paths CASE: they are those on standard input, in any order.
expect_paths() {
    sort >expected
    run_case "$1"
    diff expected <(paths_in_case) || fail "'<' is missing and '>' is unexpected"
    expect_nothing_lost
}

test_calls_nest_and_are_counted() {
    expect_paths nesting <<END
3 middle
6 middle>leaf
3 middle>string.rep
1 leaf
END
}

test_an_error_ends_the_calls_that_it_unwinds() {
    expect_paths errors <<END
2 pcall
2 pcall>deep
2 pcall>deep>raise
2 pcall>deep>raise>error
1 xpcall
1 xpcall>guarded
1 xpcall>guarded>setmetatable
1 xpcall>guarded>deep
1 xpcall>guarded>deep>raise
1 xpcall>guarded>deep>raise>error
1 xpcall>guarded>deep>raise>error>handler
1 xpcall>guarded>deep>raise>error>handler>leaf
1 xpcall>function
1 xpcall>function>after
1 after
END
}

test_a_tail_call_takes_its_callers_place() {
    expect_paths tail_calls <<END
1 first
1 last
1 last>leaf
1 to_c
1 to_c>math.abs
1,000 loop
1 after
END
}

test_a_coroutine_goes_on_under_its_next_resumer_with_no_new_call() {
    expect_paths yields <<END
1 coroutine.create
1 start
1 start>coroutine.resume
1 start>coroutine.resume>function
1 start>coroutine.resume>function>pcall
1 start>coroutine.resume>function>pcall>pause
1 start>coroutine.resume>function>pcall>pause>coroutine.yield
1 after
1 continue
1 continue>coroutine.resume
0 continue>coroutine.resume>function
0 continue>coroutine.resume>function>pcall
0 continue>coroutine.resume>function>pcall>pause
1 continue>coroutine.resume>function>leaf
1 continue>coroutine.resume>function>pause
1 continue>coroutine.resume>function>pause>coroutine.yield
END
}

test_wrapped_coroutines_nest() {
    local wrapped='(wrapped coroutine)'
    expect_paths wrapped <<END
2 coroutine.wrap
3 $wrapped
1 $wrapped>function
3 $wrapped>function>pause
3 $wrapped>function>pause>coroutine.yield
3 $wrapped>function>$wrapped
1 $wrapped>function>$wrapped>function
3 $wrapped>function>$wrapped>function>pause
3 $wrapped>function>$wrapped>function>pause>coroutine.yield
1 after
END
}

test_an_error_in_a_coroutine_ends_its_calls() {
    expect_paths error_in_coroutine <<END
1 coroutine.create
1 coroutine.resume
1 coroutine.resume>function
1 coroutine.resume>function>deep
1 coroutine.resume>function>deep>raise
1 coroutine.resume>function>deep>raise>error
1 assert
1 after
END
}

test_closing_a_coroutine_times_its_handlers_alone() {
    expect_paths close <<END
1 coroutine.create
1 coroutine.resume
1 coroutine.resume>function
1 coroutine.resume>function>setmetatable
1 coroutine.resume>function>pause
1 coroutine.resume>function>pause>coroutine.yield
1 coroutine.close
1 coroutine.close>function
1 coroutine.close>function>leaf
1 after
END
}

test_a_coroutine_that_never_finishes_is_collected() {
    expect_paths never_finished <<END
1 setmetatable
1,000 coroutine.create
1,000 coroutine.resume
1,000 coroutine.resume>function
1,000 coroutine.resume>function>pause
1,000 coroutine.resume>function>pause>coroutine.yield
1 collectgarbage
1 next
1 after
END
}

test_a_coroutine_from_before_the_start_is_timed() {
    expect_paths old_coroutine <<END
1 coroutine.resume
1 coroutine.resume>function
1 coroutine.resume>function>math.abs
1 coroutine.resume>function>coroutine.yield
END
}

test_a_stack_overflow_loses_nothing() {
    run_case overflow
    paths_in_case >shown
    expect_match "$(cat shown)" '^1 pcall>ping>pong>ping$'
    expect_match "$(cat shown)" '^1 after$'
    expect_nothing_lost
}

test_nothing_is_timed_between_stop_and_start() {
    expect_paths stop_and_start <<END
1 llm.stop
1 after
END
}

test_a_function_has_its_name_file_and_line() {
    local line
    line=$(grep -n 'function Enemy:think' "$SOURCE_DIR/tests/lua/cases.lua" | cut -d : -f 1)
    run_case names
    paths >shown
    expect_match "$(cat shown)" ">think \(cases.lua:$line\)$"
    expect_match "$(cat shown)" ">__index \(cases.lua:$((line - 1))\)$"
    expect_match "$(cat shown)" ">pcall>ai.plan \(cases.lua:$((line + 1))\)$"
    expect_match "$(cat shown)" '>main chunk \(level.lua\)$'
}

test_a_collected_function_does_not_pass_on_its_name() {
    expect_paths reloads <<END
50 load
25 main chunk (chunk0)
25 main chunk (chunk1)
50 collectgarbage
END
}

test_the_interpreters_memory_is_tagged() {
    run_case memory
    look
    expect_between "$(figure '.default["Lua/UI"].bytes')" $((2 * MIB)) $((2 * MIB + 4096)) Lua/UI
    expect_between "$(figure .default.Lua.bytes)" $((6 * MIB)) $((6 * MIB + MIB / 8)) Lua
}

test_a_disabled_group_times_nothing() {
    LLM_OPTIONS="$LLM_OPTIONS -LLMSTATS=-Lua" run_case nesting
    expect_equal "$(paths)" ""
    expect_nothing_lost
}

test_start_says_why_it_cannot() {
    need_lua
    expect_match "$(lua5.4 -l llm -e 'print(llm.start())')" '^nil.the tracker is off'
    expect_equal "$(llmtop run --headless -- lua5.4 -l llm -e 'print(llm.start())')" true
    expect_status 0 llmtop run --headless -- lua5.4 -e 'debug.sethook(os.clock, "l")' -l llm \
        -e 'print(llm.start()) print(debug.gethook() == os.clock)'
    expect_match "$(cat out)" '^nil.another debug hook is set'
    expect_match "$(cat out)" '^true$'
}

test_a_coroutine_may_run_while_the_state_closes() {
    need_lua
    expect_status 0 llmtop run --headless -- lua5.4 -e 'Last = setmetatable({}, {__gc = function() Late() end})' -l llm \
        -e 'Late = coroutine.wrap(function() llm.tag("Late") print((llm.start())) end)'
    expect_equal "$(cat out)" nil
}

test_an_engine_settles_errors_and_yields_that_reach_it() {
    need_lua
    start_probe "$BUILD_DIR/tests/lua/engine" -LLM
    sort >expected <<END
1 Call
1 Call>broken (ai.lua:1)
1 Call>broken (ai.lua:1)>refuse
1 Call>broken (ai.lua:1)>refuse>SkippedByTheError
1 Call>AfterError
1 Schedule
1 Schedule>patrol (ai.lua:2)
3 Schedule>patrol (ai.lua:2)>wait
3 Schedule>AfterYield
END
    diff expected <(paths) || fail "'<' is missing and '>' is unexpected"
    expect_nothing_lost
}

run_tests
