#!/bin/bash
# The property: whatever threads do with one another's blocks, every tag and asset matches the program's own ledger.
# shellcheck source=tests/tracker/lib.sh
. "$SOURCE_DIR/tests/tracker/lib.sh"

# expect_exact SEED ALLOCATOR [LIBRARY]
expect_exact() {
    start_probe env ${3:+"LD_PRELOAD=$LIBRARY $3"} "$PROBES/shuffle" "$1" ledger.json -LLM -LLMTAGSETS=Assets
    look
    stop_probe
    expect_figure .allocator "$2"
    expect_equal "$(jq length ledger.json)" 162 "rows in the ledger"
    figure '.default + .sets.Assets | with_entries(select(.key | test("^(T[0-9]|/Game)")) | .value |= {bytes, blocks})' |
        jq -S . | diff - <(jq -S . ledger.json) || fail "seed $1 differs from the ledger"
    expect_losses '{}'
}

test_every_tag_matches_the_ledger() {
    local seed
    for seed in 1 2 3; do
        expect_exact $seed glibc
    done
}

test_every_tag_matches_under_jemalloc() {
    need_library libjemalloc.so.2
    expect_exact 4 jemalloc libjemalloc.so.2
}

test_every_tag_matches_under_mimalloc() {
    need_library libmimalloc.so.2
    expect_exact 5 mimalloc libmimalloc.so.2
}

test_every_tag_matches_under_tcmalloc() {
    need_library libtcmalloc_minimal.so.4
    expect_exact 6 tcmalloc libtcmalloc_minimal.so.4
}

run_tests
