#!/bin/bash
# Outside Android, the names of Android's rows are ordinary tags.

# shellcheck source=tests/symbols/common.sh
source "$SOURCE_DIR/tests/symbols/common.sh"

readonly NAMES=(DalvikHeap DalvikOther ArtCode Ashmem GfxDev)

test_a_tag_keeps_its_name_and_kind_in_every_file() {
    local name file actions=()
    for name in "${NAMES[@]}"; do
        actions+=("hold $name/Pool 2097152")
    done
    save a.llm "$BUILD_DIR/tests/cli/actor" "${actions[@]}"
    llmtop csv a.llm -o rows
    llmtop csv a.llm -o - >long.csv
    for file in a.llm rows/LLM_*.csv long.csv; do
        look "$file"
        for name in "${NAMES[@]}"; do
            expect_equal "$(ask ".default.$name | [.kind, .bytes] | join(\" \")")" "tag 2097152" "$name in $file"
        done
        expect_status 1 llmtop check "$file" --budget GfxDev=1M
    done
    llmtop check a.llm --budget GfxDev=3M
}

test_a_rule_may_fill_such_a_tag() {
    echo 'function keep_direct = Ashmem' >rules
    save a.llm shop direct
    look a.llm --rules rules
    expect_exact .default Ashmem "$(ask .sets.Functions.keep_direct.bytes)"
}

run_tests
