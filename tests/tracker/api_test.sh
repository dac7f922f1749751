#!/bin/bash
# What <llm/llm.h> does to the figures, as llmtop reads them from a real process.
# shellcheck source=tests/tracker/lib.sh
. "$SOURCE_DIR/tests/tracker/lib.sh"

test_scopes_give_exactly_their_totals() {
    watch scopes -LLMTAGSETS=Assets
    expect_tag Outer $((7 * MIB)) 2
    expect_tag Inner $((3 * MIB)) 1
    expect_tag Meshes $((5 * MIB)) 2
    expect_tag Meshes/StaticMesh $((4 * MIB)) 1
    expect_tag Jobs $((6 * MIB)) 1
    expect_tag Handoff 0 0
    expect_tag Spike 0 0
    expect_figure .default.Spike.peak $((32 * MIB))
    expect_figure '.platform.Terrain | [.bytes, .reserved]' "[$((8 * MIB)),$((64 * MIB))]"
    expect_figure '.sets.Assets["/Game/Hero"].bytes' $((4 * MIB))
    expect_figure .warnings '[]'
}

test_push_and_pop_keep_the_two_trackers_apart() {
    watch api pushes
    expect_tag A 123 3
    expect_tag A/B 20 1
}

test_leaving_a_scope_heals_a_longjmp() {
    watch api long_jump
    expect_tag Outer 777 1
    expect_losses '{}'
}

test_a_child_counts_in_its_own_summary_group_alone() {
    watch api summaries
    expect_tag Meshes 1230 3
    expect_figure '.summary | [.Meshes, .StaticMesh, .Engine, .UI | .bytes]' "[1000,200,$((MIB + 30)),4]"
    expect_figure .default.Late.summary Engine
}

test_a_parent_has_its_own_peak() {
    watch api peaks
    expect_between "$(figure '.default["Parent/Small"].peak')" $((4 * MIB - 65536)) $((4 * MIB))
    expect_figure '[.default["Parent/Large", "Parent"].peak, .summary.Parent.peak]' \
        "[$((3 * MIB)),$((5 * MIB)),$((5 * MIB))]"
    expect_tag Parent 0 0
}

test_a_pause_holds_for_its_kind_alone() {
    watch api pauses
    expect_tag Tagged 11 1
    expect_between "$(figure .default.FMallocUnused.bytes)" $((8 * MIB)) $((9 * MIB))
    expect_figure '.platform | [.Mapped.bytes, .External]' "[$MIB,null]"
    expect_losses '{}'
}

test_blocks_reported_by_hand_count() {
    watch api by_hand
    expect_tag Pool 6000 500
    expect_tag Scoped 5000 1
    expect_figure '.platform["External/Graphics/Textures"] | [.kind, .bytes, .peak, .blocks]' \
        "[\"info\",$((6 << 30)),$((9 << 30)),2]"
    expect_between "$(figure .platform.TrackedTotal.bytes)" "$MIB" $((16 * MIB))
    expect_losses '{}'
}

test_an_engines_own_arenas_are_fmalloc() {
    watch api own_allocator
    expect_tag Objects $((20 * MIB)) 1
    expect_between "$(figure .platform.FMalloc.bytes)" $((32 * MIB)) $((33 * MIB))
    expect_between "$(figure .default.FMallocUnused.bytes)" $((12 * MIB)) $((13 * MIB))
}

test_mappings_follow_munmap_map_fixed_and_mremap() {
    watch api mappings
    expect_figure '[.platform["World/Pieces", "World/Later", "World"] | [.bytes, .reserved | . / 1048576]]' \
        '[[11,11],[1,8],[12,19]]'
    expect_figure .default.Mappings.bytes $((12 * MIB))
}

test_a_set_switched_on_later_keeps_earlier_blocks_apart() {
    watch api switching
    expect_figure .sets.Assets null
    llmtop exec "$probe" 'tagset assets on' >/dev/null
    look
    local earlier
    earlier=$(figure .default.Heap.bytes)
    expect_figure '.sets.Assets["(earlier)"].bytes' "$earlier"
    tell_probe allocate
    look
    expect_figure '[.sets.Assets["(earlier)", "/Game/Hero"].bytes, .sets.AssetClasses]' "[$earlier,1000,null]"
    tell_probe free
    look
    expect_figure '[.sets.Assets["(earlier)", "/Game/Hero"] | .bytes // 0]' "[$((earlier - 1000)),1000]"
}

test_scopes_past_256_deep_charge_other() {
    watch api deep_scopes
    expect_tag Deep 1256 257
    expect_tag '(other)' 744 744
    expect_match "$(figure '.warnings[]')" 256
}

test_tags_past_the_limits_charge_other() {
    watch api many_tags
    expect_tag "$(printf 'x%.0s' {1..255})" 255 1
    expect_tag Tag4096 1 1
    expect_tag '(other)' 260 5
    expect_figure '.warnings | length' 1
}

test_a_hundred_thousand_assets_stay_exact() {
    watch api many_assets -LLMTAGSETS=Assets
    expect_tag Assets 700070 100010
    expect_figure '[.sets.Assets["/Game/1", "/Game/100000", "(other)"].bytes]' '[7,7,70]'
    expect_figure '([.sets.Assets[].bytes] | add) == .default.Heap.bytes' true
    expect_figure '.warnings | length' 1
}

test_misuse_is_counted_and_harms_nothing() {
    watch api misuse
    expect_tag '(other)' 321 3
    expect_tag Twice 16384 1
    expect_losses '{"UnknownFrees":1,"MissedFrees":1,"BadCalls":6}'
}

test_marks_and_frames_reach_a_late_reader() {
    watch api marks
    expect_figure '[.marks[].name, .frames]' '["level loaded",7]'
}

test_a_full_ring_keeps_the_newest_records() {
    watch api flood_of_marks
    expect_figure '[.marks[-2000:][].name] == [range(48001; 50001) | "mark \(.)"]' true
}

test_blocks_count_in_the_destructors_of_a_thread() {
    watch api thread_ends
    expect_tag Worker 0 0
    expect_tag Destructor 900 100
    expect_losses '{}'
}

run_tests
