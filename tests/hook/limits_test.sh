#!/bin/bash
# At each limit the figures are exact and nothing is said; one step past it, the bytes go to (other) with a warning.
# The number and the length of tags are in tests/tracker/api_test.sh.
# shellcheck source=tests/hook/lib.sh
. "$SOURCE_DIR/tests/hook/lib.sh"

step_past() {
    expect_figure .warnings '[]'
    tell_probe on
    look
}

test_a_name_in_a_set_may_have_255_bytes() {
    observe limits long_names -LLMTAGSETS=Assets,AssetClasses
    expect_figure '[.sets["Assets", "AssetClasses"]["x" * 255].bytes]' '[1000,1000]'
    step_past
    expect_figure '[.sets["Assets", "AssetClasses"]["x" * 255, "(other)"].bytes]' '[1000,1000,20,20]'
    expect_tag Named 1020 2
    expect_warning '255 bytes'
}

test_a_set_may_have_100000_names() {
    observe limits many_names -LLMTAGSETS=AssetClasses
    expect_figure '.sets.AssetClasses["100000"].bytes' 1
    step_past
    expect_figure '[.sets.AssetClasses["100001", "(other)"].bytes]' '[null,20]'
    expect_warning '100,000 names'
}

test_scopes_may_be_256_deep() {
    observe limits deep_scopes
    step_past
    expect_tag Deep 1000 1
    expect_tag '(other)' 20 1
    expect_warning '256 deep'
}

# The segment has lines for 4,096 of them.
test_5000_live_threads_are_counted_exactly() {
    limits many_threads </dev/null &>/dev/null || skip "this user may not have 5,000 threads"
    observe limits many_threads
    expect_equal "$(status_of "$probe" Threads)" 5001 threads
    expect_tag Crowd $((5000 * 107)) 10000
    tell_probe end
    look
    expect_tag Crowd $((5000 * 7)) 5000
    expect_losses '{}'
}

test_a_block_may_have_4_gib_and_more() {
    limits huge_block </dev/null &>/dev/null || skip "this machine grants no block of 4 GiB"
    local size
    observe limits huge_block
    for size in $((2 ** 32 - 1)) $((2 ** 32)) $((2 ** 32 + 1)); do
        expect_tag Huge "$size" 1
        tell_probe on
        look
    done
    expect_tag Huge 0 0
    expect_figure .default.Huge.peak $((2 ** 32 + 1))
    expect_losses '{}'
}

# Padding stands in for moments, so a file that is read at all is found to be damaged.
test_a_recording_is_read_up_to_4_gib() {
    observe rules ordinary
    llmtop record "$probe" -o run.llm --count 1
    truncate -s 4G run.llm
    expect_status 2 llmtop dump --json run.llm
    expect_match "$(cat err)" 'damaged at byte'
    truncate -s +1 run.llm
    expect_status 2 llmtop dump --json run.llm
    expect_match "$(cat err)" 'larger than 4 GiB'
}

run_tests
