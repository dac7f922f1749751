#!/bin/bash
# What each release stored of the killed demo opens with the values that its own llmtop gave. Beside each file of an
# archive is that llmtop's dump. An archive is never made again: v1 is from 0.1.0, and v2 from 0.2.0.
# shellcheck source=../support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"

# shellcheck disable=SC2016 # jq's variable
# Counted values alone, since later releases estimate resident memory better. Fractions agree to three places.
readonly VALUES='def counted: with_entries(select(.value.kind // "tag" | . == "tag") | .value |= [.bytes, .peak, .blocks]);
    {program, state, frames, marks, demands, default: (.default | counted), summary: (.summary | counted),
     sets: (.sets | {Assets, Modules} | map_values(. // {} | counted)),
     sheets: (.sheets // {} | with_entries(select(.key | startswith("world_memory") | not)) | map_values(.rows | map_values(.values | if $version == 1 then del(.p50, .p95, .p99) else . end)))}
    | walk(if type == "number" and . != floor then . * 1000 | round / 1000 else . end)'

values_in() {
    jq -S --argjson version "$version" "$VALUES" "$1"
}

# expect_as_released GLOB [VERSION]...
expect_as_released() {
    need jq
    local version file versions=${*:2}
    for version in ${versions:-1 2}; do
        tar -xzf "$SOURCE_DIR/tests/project/release-v$version.tar.gz"
        file=$(compgen -G "release-v$version/$1")
        expect_between "$(values_in "$file.json" | jq '.default | length')" 20 100 tags
        llmtop dump --json "$file" >now.json
        diff <(values_in "$file.json") <(values_in now.json) || fail "'<' is what the release gave for $file"
    done
}

test_a_segment() {
    expect_as_released game.llmseg
}

test_a_recording() {
    expect_as_released game.llm
}

test_a_scan() {
    expect_as_released scan.llm 2
}

test_the_engines_csv() {
    expect_as_released 'csv/LLM_*.csv'
}

test_long_csv() {
    expect_as_released long.csv
}

run_tests
