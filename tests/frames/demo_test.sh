#!/bin/bash
# The demo's planted synchronous load, found from the console's output alone.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/frames/lib.sh"
# shellcheck source=../console/tmux.sh
source "$SOURCE_DIR/tests/console/tmux.sh"

# A loaded machine may hold up another call for longer than house_03 takes, so the slowest is any house.
readonly PLANTED='^Submit spent [0-9.]+ m?s in 300 CreateVertexBuffer \(slowest: house_[0-9]+\), queued in Render/BeginFrame, from Game/Tick/LoadAssetSync$'

has_a_planted_hitch() {
    show 'stat dumphitches' | grep -E "$PLANTED" >/dev/null
}

test_the_verdict_names_a_load_from_before_any_console_was_attached() {
    need llm-demo
    llm-demo -LLM >log &
    target=$!
    on_exit 'jobs -pr | xargs -r kill'
    wait_until grep -q '^village: ' log
    wait_until has_a_planted_hitch

    kill -KILL "$target"
    wait "$target" 2>/dev/null || true
    expect_match "$(show 'stat dumphitches')" "$PLANTED"
}

test_a_recording_of_a_run_has_the_verdict() {
    need llm-demo
    expect_status 0 llmtop run --headless --save game.llm -- llm-demo --frames 40
    expect_match "$(target=game.llm show 'stat dumphitches')" "$PLANTED"
}

test_80x24_has_room_for_every_thread_and_for_a_whole_reason() {
    need llm-demo
    open_shell
    enter 'llm-demo -LLM >log & llmtop $!; kill $!'
    see LIVE
    enter ':stat only assets'
    see 'StaleHelmet +stuck +Stale +GenerationMismatch'
    enter ':stat only unit'
    see '^Frame time, the last'
    local thread
    for thread in Game Render Submit Loader; do
        see "^  $thread +[<0-9]"
    done
    press Q
}

run_tests
