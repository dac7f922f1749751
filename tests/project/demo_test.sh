#!/bin/bash
# The demo game, which is a new user's first screen and uses the whole API.
# shellcheck source=../support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"

readonly MIB=$((1024 * 1024))

# expect_json FILTER: holds for the file dump.json.
expect_json() {
    jq -e "$1" dump.json >/dev/null || fail "not true: $1"$'\n'"$(jq -c . dump.json)"
}

# start_game SWITCH...: sets $game, and returns after the planted hitch and the first turn on the road.
start_game() {
    need llm-demo jq
    llm-demo -LLM "$@" >log &
    game=$!
    on_exit 'jobs -pr | xargs -r kill'
    wait_until grep -q 'Harbour loaded' log
}

test_every_part_of_the_game_shows_under_its_tag() {
    local tag
    start_game -LLMTAGSETS=Assets,AssetClasses
    llmtop dump --json "$game" >dump.json

    expect_json '.warnings == []'
    for tag in Textures/World Meshes/StaticMesh Audio/SoundWaves Physics/Geometry Lua SaveGame/SQLite; do
        expect_json ".default[\"$tag\"].bytes > $MIB / 2"
    done
    expect_json '.default["Meshes/SkeletalMesh"].summary == "Animation"'
    expect_json '.default.Particles.bytes > .default["Particles/Explosions"].bytes'
    expect_json ".default[\"SaveGame/Scratch\"].peak >= 4 * $MIB"
    # The worker allocates nearly all of it, so a lost context would show here.
    expect_json ".default.Untagged.bytes < $MIB"
    expect_json ".sets.AssetClasses.Texture.bytes > $MIB"
    expect_json '.sets.Assets | keys | any(test("^/Game/.*/StaticMesh_0$"))'
    # Eight tiles of 2 MiB, one of which may be on its way out or in.
    expect_json ".platform.Terrain | .reserved == 256 * $MIB and .bytes >= 14 * $MIB and .bytes <= 18 * $MIB"
    expect_json ".platform[\"External/Graphics\"].bytes > 10 * $MIB"
}

test_the_verdict_names_the_synchronous_load() {
    start_game
    expect_match "$(llmtop exec "$game" 'stats.MaxPerGroup 1000' 'stat dumphitches')" \
        '^Submit spent [0-9.,]+ m?s in 300 CreateVertexBuffer \(slowest: house_03\), queued in Render/BeginFrame, from Game/Tick/LoadAssetSync$'
}

test_the_game_has_phases_counters_lua_and_a_verbose_group() {
    start_game -LLMSTATS=Particles t.HitchFrameTimeThreshold=100
    llmtop exec "$game" 'stat commands' 'stat gpu' 'stat lua' 'stat particles' >shown
    local row
    for row in Shadows BasePass 'Video memory' 'spawn \(actors.lua:2\) +40' UpdateParticles; do
        expect_match "$(cat shown)" " $row "
    done
}

test_why_finds_each_planted_fault() {
    start_game
    "$SOURCE_DIR/contrib/demo/cook" >cook.jsonl
    local asset state reason check
    while read -r asset state reason check; do
        llmtop exec --events cook.jsonl "$game" "why /Game/Faults/$asset" >answer
        expect_match "$(cat answer)" "^Last good state: $state$"
        expect_match "$(cat answer)" "$reason"
        expect_match "$(cat answer)" "^Check: $check"
    done <<END
WrongTargetShader ArtifactBuilt TargetMismatch the build
BadChecksumMusic Acquired ChecksumMismatch the queue
OverBudgetCastle Installed OverBudget the memory budget
NoActorSword Materialized EntityPending an old generation
CulledStatue PresentationReady Culled bounds
StaleHelmet Materialized GenerationMismatch an old generation
FallbackBanner Installed fallback.*VariantMissing the memory budget
END
}

test_only_the_leak_is_left_at_the_end() {
    need llm-demo jq
    expect_status 0 llmtop run --headless --save game.llm -- llm-demo --fast --frames 1500
    llmtop dump --json game.llm >dump.json
    expect_json '.warnings == []'
    expect_json '.default["Network/Receipts"] | .blocks == 1500 and .bytes == 1500 * 256'
    expect_json '[.default["Textures", "Meshes", "Physics", "Particles", "Lua", "Network/Packets"].bytes] | all(. == 0)'
}

test_a_seed_decides_the_game() {
    need llm-demo
    llm-demo --fast --frames 700 --seed 5 >first
    llm-demo --fast --frames 700 --seed 5 >second
    llm-demo --fast --frames 700 --seed 6 >other
    expect_match "$(cat first)" '^game: over after 700 frames$'
    cmp first second
    ! cmp -s first other || fail "another seed gave the same game"
}

test_sigterm_ends_the_game_cleanly() {
    need llm-demo
    llm-demo -LLM >log &
    local game=$!
    on_exit 'jobs -pr | xargs -r kill'
    wait_until grep -q '^save: ' log
    expect_match "$(ls "$LLM_DIR")" "^$game-"
    kill -TERM $game
    wait $game
    expect_match "$(cat log)" '^game: over after'
    expect_equal "$(ls "$LLM_DIR")" "" "files left behind"
}

test_a_bad_option_is_refused() {
    need llm-demo
    expect_status 2 llm-demo --frames
    expect_status 2 llm-demo --frames -1
    expect_match "$(cat err)" '--frames needs a whole number'
    expect_status 2 llm-demo --slow
    expect_match "$(cat err)" "unknown option '--slow'"
}

run_tests
