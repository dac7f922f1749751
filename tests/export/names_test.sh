#!/bin/bash
# The names that users' scripts, budgets and dashboards rest on. A line may be added to a fixture here, but never changed.
# shellcheck source=../support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"

readonly DATA=$SOURCE_DIR/tests/support/data

# A segment holds no tables, so theirs are made anew by the code under test.
unpack_targets() {
    tar -xzf "$SOURCE_DIR/tests/frames/hitch-v1.tar.gz"
    tar -xzf "$SOURCE_DIR/tests/worlds/worlds-v1.tar.gz"
    targets=(./*.llmseg "$SOURCE_DIR/tests/assets/events-v1.jsonl")
}

# expect_fixture NAME: the input's distinct lines are those of the fixture.
expect_fixture() {
    sort -u | diff "$DATA/$1" - || fail "the names differ from those in $1"
}

test_tables_keep_their_columns_and_units_and_json_its_keys() {
    need jq
    unpack_targets
    for target in "${targets[@]}"; do
        llmtop dump --json "$target" | jq -r '
            (.sheets[] | .name as $sheet | .units | to_entries[] | "column \($sheet).\(.key) \(.value)"),
            (.sheets[] | select(.name | test("^(unit|assets|world_(frames|streaming|demands|residency|memory|engine))$"))
                | "row \(.name)/\(.rows | keys[])"),
            "key sheets.*.\(.sheets[] | keys[])", "key sheets.*.rows.*.\(.sheets[].rows[] | keys[])",
            "key sheets.*.series.\(.sheets[].series // {} | keys[])",
            "key demands[].\(.demands[]? | keys[])", "key demands[].events[].\(.demands[]?.events[] | keys[])"'
    done | expect_fixture sheet-names.txt
}

test_metrics_keep_their_names_and_labels() {
    unpack_targets
    for target in "${targets[@]}"; do
        llmtop prometheus "$target" --once | sed -E '/^#/d; s/="([^"\\]|\\.)*"//g; s/ [^ ]*$//'
    done | expect_fixture metric-names.txt
}

test_demands_are_exported_by_their_standings_alone_however_few_tags_are() {
    llmtop prometheus "$SOURCE_DIR/tests/assets/demands-v1.llm" --max-tags 1 >metrics
    expect_equal "$(grep -oP '^llm_asset_demands.*standing="\K\w+' metrics | xargs)" 'stuck pending fallback finished unasked'
}

test_the_csv_of_stats_keeps_its_form() {
    llmtop csv "$SOURCE_DIR/tests/worlds/worlds-v1.llm" -o csv
    awk -F , 'NR == 1 || !seen[$7, $8]++' csv/LLMStats_*.csv | diff "$DATA/stats.csv" -
}

run_tests
