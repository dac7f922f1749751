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

# expect_extended_calls_count LIBRARY OWN: the figures are in the comments of extended.cpp.
expect_extended_calls_count() {
    start_probe env LD_PRELOAD="$LIBRARY $1" "$PROBES/extended"
    look
    expect_tag New 700 7
    expect_tag Aligned 256 2
    expect_tag Reserve 0 0
    expect_tag Caught 33 1
    expect_figure '.default.Own | [.bytes, .blocks]' "$2"
    expect_figure .warnings '[]'
}

test_operator_new_counts_once_under_libc() {
    expect_extended_calls_count '' '[null,null]'
}

test_every_tag_matches_the_ledger() {
    local seed
    for seed in 1 2 3; do
        expect_exact $seed "${LIBC:-glibc}"
    done
}

test_every_tag_matches_under_jemalloc() {
    need_library libjemalloc.so.2
    expect_exact 4 jemalloc libjemalloc.so.2
    expect_extended_calls_count libjemalloc.so.2 '[3000,2]'
}

test_every_tag_matches_under_mimalloc() {
    need_library "$MIMALLOC"
    expect_extended_calls_count "$MIMALLOC" '[3000,2]'
    stop_probe
    LD_PRELOAD=$MIMALLOC "$PROBES/shuffle" 5 ledger.json </dev/null >/dev/null ||
        skip "this mimalloc fails an allocation even untracked, as 3.0.1 does"
    expect_exact 5 mimalloc "$MIMALLOC"
}

test_every_tag_matches_under_tcmalloc() {
    need_library libtcmalloc_minimal.so.4
    expect_exact 6 tcmalloc libtcmalloc_minimal.so.4
    expect_extended_calls_count libtcmalloc_minimal.so.4 '[3000,2]'
}

run_tests
