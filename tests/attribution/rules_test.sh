#!/bin/bash
# Tags from rules, on real processes.

# shellcheck source=tests/symbols/common.sh
source "$SOURCE_DIR/tests/symbols/common.sh"

write_rules() {
    printf '%s\n' "$@" >rules
}

expect_tags_add_up() {
    expect_equal "$(ask '.default | with_entries(select(.value.kind == "tag" and (.key | contains("/") | not))) |
        "\(map(.bytes) | add) \(map(.blocks) | add)"')" "$(ask '.default.Heap | "\(.bytes) \(.blocks)"')" "the tags' sum"
    expect_functions_add_up
}

test_rules_make_ordinary_tags() {
    build_plugin libplug.so
    write_rules '# the shop' '' 'function keep_small = Stock/Small # sampled' 'Function keep_medium=Stock/Medium' \
        'function plugin_before = Untagged' 'module libplug* = Plugins' 'function fill_* = Never' \
        'function map_* = World/Terrain'
    start_shop
    tell_each small medium churn ./libplug.so map
    look "$probe" --rules rules
    expect_estimate .default Stock/Small 4800000
    expect_estimate .default Stock/Medium 6000000
    expect_estimate .default Stock 10800000
    expect_equal "$(ask '.default | .Stock.bytes - .["Stock/Small"].bytes - .["Stock/Medium"].bytes')" 0
    expect_equal "$(ask '.default["Stock/Small"] | "\(.kind) \(.summary) \(.peak == .bytes)"')" "tag Stock true"
    expect_exact .default Plugins 70000
    expect_exact .default Never 0
    expect_equal "$(ask '.platform.World | "\(.bytes) \(.reserved)"')" "1048576 4194304"
    expect_equal "$(ask '.platform.Untagged.reserved')" 0
    expect_tags_add_up

    # The process is idle, so the console has the same samples, and shows the same estimate in hundredths of a MiB.
    local shown hundredths=$(($(ask .default.Stock.bytes) * 100 / 1048576))
    shown=$(llmtop exec "$probe" --rules rules 'stat llm' | sed -En 's/.* Stock +~ *([0-9]+)\.([0-9]{2}) .*/\1\2/p')
    expect_between "$shown" "$hundredths" $((hundredths + 1)) "the console's Stock"
}

test_a_rule_on_a_module_is_exact_behind_wrappers() {
    write_rules 'module shop = Shop'
    dead_shop small medium
    look "$dead" --rules rules
    expect_exact .default Shop "$(ask .sets.Modules.shop.bytes)"
    expect_between "$(ask .default.Shop.bytes)" 10800000 10820000
}

test_thread_rules_switch_the_set_on() {
    write_rules 'thread load* = Loading'
    save a.llm --rules rules shop thread
    look a.llm
    expect_exact .default Loading 900000

    start_shop
    look "$probe" --rules rules
    tell_each thread
    look "$probe" --rules rules
    expect_exact .default Loading 900000

    dead_shop thread
    look "$dead" --rules rules
    expect_match "$(ask '.warnings[]')" 'thread rules match only'
}

threads_are_on() {
    look "$probe" && [ "$(ask '.sets | has("Threads")')" = true ]
}

test_a_recorder_with_thread_rules_switches_the_set_on_after_an_exec() {
    write_rules 'thread load* = Loading'
    start_probe env LD_PRELOAD="$BUILD_DIR/.libs/libllm.so" "$BUILD_DIR/tests/cli/actor" serve
    llmtop record "$probe" --rules rules --interval 0.05 -o a.llm 8>&- &
    local recorder=$!
    wait_until look a.llm
    tell_probe exec shop
    wait_until threads_are_on
    tell_each thread
    stop_probe
    wait "$recorder"
    look a.llm
    expect_exact .default Loading 900000
}

test_a_recording_keeps_ruled_tags_and_rules_again_change_nothing() {
    write_rules 'function keep_small = Small' 'function keep_[md]* = Rest'
    save a.llm --rules rules shop small medium churn direct
    look a.llm
    expect_estimate .default Small 4800000
    expect_estimate .sets.Functions keep_small 4800000
    expect_estimate .sets.Functions churn 7500000
    expect_tags_add_up
    expect_equal "$(llmtop dump --json a.llm --rules rules | jq -S .)" "$(jq -S . snapshot.json)"
}

test_stacks_of_a_ruled_tag_make_it_exact() {
    write_rules 'function keep_small = Stock/Small'
    save a.llm --rules rules --stacks Stock shop small medium
    look a.llm
    expect_exact .default Stock 4800000

    start_shop
    llmtop exec "$probe" --rules rules 'stacks Stock/Small' >/dev/null
    tell_each small medium
    look "$probe" --rules rules
    expect_exact .default Stock 4800000
}

holds_a_spike() {
    look a.llm 2>/dev/null && [ "$(ask '.sets.Functions.toggle_spike.bytes')" = 8000000 ]
}

test_a_ruled_tag_has_the_peak_of_the_whole_recording() {
    write_rules 'function toggle_spike = Spike'
    start_probe llmtop run --headless --save a.llm --interval 0.05 shop
    tell_each spike
    wait_until holds_a_spike
    tell_each spike
    stop_probe
    look a.llm --rules rules
    expect_equal "$(ask '.default.Spike | "\(.bytes) \(.peak)"')" "0 8000000"
    expect_equal "$(ask '.sets.Functions.toggle_spike.peak')" 8000000
    expect_match "$(llmtop prometheus a.llm --rules rules)" 'peak.*"Spike".* 8000000$'
    expect_match "$(llmtop exec a.llm --rules rules 'stat llm')" 'Spike .* 7\.63 '
}

test_rules_reach_what_the_console_attaches_to() {
    need tmux
    write_rules 'function keep_direct = Counter'
    dead_shop direct
    tmux -S socket -f /dev/null new-session -d -x 100 -y 30 'llmtop --rules rules'
    on_exit 'tmux -S socket kill-server'
    wait_until screen_shows "$dead"
    tmux -S socket send-keys Enter
    wait_until screen_shows 'Counter  *0\.48'
}

screen_shows() {
    tmux -S socket capture-pane -p | grep "$1" >/dev/null
}

test_a_run_remarks_on_a_rule_or_a_tag_that_came_to_nothing() {
    write_rules 'function keep_direct = Counter' 'function kepe_* = Typo'
    expect_status 0 llmtop run --headless --rules rules --stacks Untaged shop direct </dev/null
    expect_match "$(cat err)" "the rule 'kepe_\* = Typo' took nothing"
    expect_match "$(cat err)" "shop had no heap tag 'Untaged'"
    expect_no_match "$(cat err)" Counter

    write_rules 'function keep_direct = Counter'
    expect_status 0 llmtop run --headless --rules rules --stacks Counter shop direct </dev/null
    expect_equal "$(cat err)" ""
}

test_a_bad_rule_starts_nothing() {
    write_rules 'module a = A' 'fn b = B'
    expect_status 2 llmtop run --headless --rules rules touch started
    expect_match "$(cat err)" "^llmtop: rules:2: a rule begins with module, function or thread, not 'fn'"
    [ ! -e started ] || fail "the program ran"
}

run_tests
