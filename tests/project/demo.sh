#!/bin/bash
# The demo game, which is a new user's first screen and uses the whole API.
# shellcheck source=../support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"

readonly MIB=$((1024 * 1024))

# expect_json FILTER: holds for the file dump.json.
expect_json() {
    jq -e "$1" dump.json >/dev/null || fail "not true: $1"$'\n'"$(jq -c . dump.json)"
}

test_every_part_of_the_game_shows_under_its_tag() {
    need llm-demo jq
    llm-demo -LLM -LLMTAGSETS=Assets,AssetClasses >log &
    local game=$! tag
    on_exit 'jobs -pr | xargs -r kill'
    wait_until grep -q 'Harbour loaded' log
    llmtop dump --json $game >dump.json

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
