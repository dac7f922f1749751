#!/bin/bash
# The demo's trace: its planted hitch and faults, and in a real viewer.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/export/trace/lib.sh"

record_demo() {
    need llm-demo
    expect_status 0 llmtop run --headless --save game.llm -- llm-demo --frames 60
}

test_flows_lead_from_the_planted_load_to_its_buffers() {
    record_demo
    trace game.llm
    expect_match "$(cat drawn)" '^slice Frames/Hitch .*300 CreateVertexBuffer.*from Game/Tick/LoadAssetSync'
    expect_match "$(cat drawn)" '^flow Game/Tick/LoadAssetSync -> Render/BeginFrame'
    expect_between "$(count_drawn '^flow Render/BeginFrame -> Submit/CreateVertexBuffer')" 300 1000
    expect_equal "$(count_drawn '^slice Submit/CreateVertexBuffer .*"detail":"house_[0-9]+","from":"Game/Tick/LoadAssetSync"')" 300
    expect_match "$(cat drawn)" '^counter default:Total '
    expect_equal "$(count_drawn '^instant Frames/')" "$(llmtop dump --json game.llm | jq '.marks | length')" marks
    expect_match "$(cat drawn)" '^instant Frames/'
}

test_stages_come_from_the_program_and_from_its_logs() {
    "$SOURCE_DIR/contrib/demo/cook" >cook.jsonl
    record_demo
    trace game.llm
    expect_match "$(cat drawn)" '^async .*StaleHelmet > Stale .*"reason":"GenerationMismatch"'
    expect_match "$(cat drawn)" '^async .*CulledStatue [0-9].*"last_good":"PresentationReady","held_for":"Culled"'
    expect_no_match "$(cat drawn)" '> ArtifactBuilt '
    trace game.llm --events cook.jsonl
    expect_match "$(cat drawn)" '^async .*StaleHelmet > ArtifactBuilt '
}

test_speedscope_shows_the_scopes() {
    local viewer=${UNPACKED_DIR:-$BUILD_DIR/unpacked}/speedscope
    need chromium-headless-shell node "$viewer/bin/cli.mjs"
    record_demo
    trace game.llm
    node "$SOURCE_DIR/tests/export/trace/speedscope.js" "$viewer" trace.json >shown
    expect_match "$(cat shown)" '^Frames: Hitch '
    expect_match "$(cat shown)" '^Game: LoadAssetSync$'
    expect_match "$(cat shown)" '^Render: OpaqueObjects$'
    expect_match "$(cat shown)" '^Submit: CreateVertexBuffer .*house_'
}

test_a_reader_that_came_before_the_tracker_gets_scopes_and_demands() {
    need llm-demo
    mkfifo go
    sh -c 'read -r _ <go; exec llm-demo -LLM' >log &
    local game=$!
    on_exit 'jobs -pr | xargs -r kill'
    llmtop record "$game" -o game.llm --interval 0.1 2>record.log &
    local recorder=$!
    wait_until test -s game.llm
    echo >go
    wait_until sh -c "llmtop exec game.llm 'stat assets' 2>&1 | grep -q StaleHelmet"
    kill "$recorder"
    wait "$recorder"
    expect_status 0 llmtop trace game.llm -o game.json
    expect_match "$(cat err)" 'traced [1-9][0-9]* scopes.* [1-9][0-9]* asset demands'
}

run_tests
