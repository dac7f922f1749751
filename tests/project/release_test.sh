#!/bin/bash
# What release 0.1.0 stored of the killed demo opens with the values that its own llmtop gave. Beside each file of the
# archive is that llmtop's dump. The archive is never made again.
# shellcheck source=../support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"

# Counted values alone, since later releases estimate resident memory better. Fractions agree to three places.
readonly VALUES='def counted: with_entries(select(.value.kind // "tag" | . == "tag") | .value |= [.bytes, .peak, .blocks]);
    {program, state, frames, marks, demands, default: (.default | counted), summary: (.summary | counted),
     sets: (.sets | {Assets, Modules} | map_values(. // {} | counted)),
     sheets: (.sheets // {} | with_entries(select(.key | startswith("world_memory") | not)) | map_values(.rows | map_values(.values | del(.p50, .p95, .p99))))}
    | walk(if type == "number" and . != floor then . * 1000 | round / 1000 else . end)'

expect_as_released() {
    need jq
    tar -xzf "$SOURCE_DIR/tests/project/release-v1.tar.gz" --strip-components=1
    local file
    file=$(compgen -G "$1")
    expect_between "$(jq "$VALUES | .default | length" "$file.json")" 20 100 tags
    llmtop dump --json "$file" >now.json
    diff <(jq -S "$VALUES" "$file.json") <(jq -S "$VALUES" now.json) || fail "'<' is what 0.1.0 gave"
}

test_a_segment() {
    expect_as_released game.llmseg
}

test_a_recording() {
    expect_as_released game.llm
}

test_the_engines_csv() {
    expect_as_released 'csv/LLM_*.csv'
}

test_long_csv() {
    expect_as_released long.csv
}

run_tests
