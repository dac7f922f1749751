#!/bin/bash
# What is resident of the heap's blocks, and the parts into which the measured rows open.
# shellcheck source=tests/segment/lib.sh
. "$SOURCE_DIR/tests/segment/lib.sh"

readonly PAGES=$BUILD_DIR/tests/segment/probes/pages

# A reader may take a recent reading from the segment, and mark what it works out from that as an estimate.
look_afresh() {
    look && [ "$(figure '(.resident_error // 0) == 0 and ([.default[].estimate] | any | not)')" = true ]
}

start_pages() {
    start_probe "$PAGES" "$1" -LLM "${@:2}"
    wait_until look_afresh
}

step() {
    tell_probe go
    wait_until look_afresh
}

kill_probe() {
    kill -KILL "$probe"
    wait "$probe_job" || true
}

need_small_pages() {
    ! grep -qF '[always]' /sys/kernel/mm/transparent_hugepage/enabled || skip "a touch makes a whole huge page resident"
}

# expect_parts_add_up GROUP ROW
expect_parts_add_up() {
    expect_figure ".$1 | [to_entries[] | select(.key | test(\"^$2/[^/]*$\")) | .value.bytes] | add" "$(figure ".$1.$2.bytes")"
}

expect_table() {
    local row
    for row in '.default["World/Table"]' .default.World .summary.Scene '.sets.Assets["/Game/Map"]'; do
        expect_figure "$row.bytes" $((40 * MIB))
        expect_between "$(figure "$row.resident")" $(($1 * MIB)) $(($1 * MIB + MIB / 4)) "$row"
    done
    expect_near .sets.Modules.pages.resident "($1 + 0.25)"
    expect_near .default.Heap.resident "($1 + 0.25)"
    expect_near '.default["FMallocUnused/Untouched"].bytes * -1' $((40 - $1))
    expect_near '.default["FMallocUnused/Free"].bytes' 40.5
    expect_near .default.FMallocUnused.resident 40.5
    expect_parts_add_up default FMallocUnused
    expect_figure '[.default | to_entries[] | select(.key | contains("/") | not) | .value |
        select(.kind == "tag" or .kind == "resident") | .resident // .bytes] | add' "$(figure .default.TrackedTotal.bytes)"
}

test_an_untouched_block_does_not_hide_free_memory() {
    need_small_pages
    start_pages untouched -LLMTAGSETS=Assets
    expect_near .default.FMallocUnused.bytes 0.5
    expect_table 0
    step
    expect_table 10
    step
    expect_figure '.default | [.World.resident, .["FMallocUnused/Untouched"].bytes]' '[0,0]'
    expect_near '.default["FMallocUnused/Free"].bytes' 40.5
}

test_a_dead_process_keeps_what_was_measured() {
    need_small_pages
    start_pages untouched -LLMTAGSETS=Assets
    kill_probe
    look
    expect_figure .state dead
    expect_table 0
}

test_large_blocks_that_nobody_measured_are_not_taken_for_resident() {
    start_probe "$PAGES" untouched -LLM
    kill_probe
    look
    expect_figure '[.default[].resident | values]' '[]'
}

test_the_peak_has_the_block_that_was_freed_since() {
    need_small_pages
    start_pages spike
    tell_probe go
    kill_probe
    look_at "$probe@peak"
    expect_figure '[.is_peak, .default.World.bytes]' "[true,$((40 * MIB))]"
    expect_near .default.World.resident 10
}

test_the_spare_room_of_a_pool_is_not_the_allocators() {
    need_small_pages
    start_pages pool
    expect_near '.default["FMallocUnused/Paused"].bytes' 24
    expect_near '.default["FMallocUnused/Free"].bytes' 0
    step
    expect_near .default.FMallocUnused.bytes 16
    expect_near '.default["FMallocUnused/PoolSpare"].bytes' 16
    expect_near '.default["FMallocUnused/Free"].bytes' 0
    expect_parts_add_up default FMallocUnused
}

test_nor_is_that_of_the_programs_own_arena() {
    start_pages arena
    expect_near '.default["FMallocUnused/PoolSpare"].bytes' 12
    expect_near '.default["FMallocUnused/Free"].bytes' 0
}

rss_of_file() {
    awk -v name="$1" '/^[0-9a-f]+-/ { on = $6 ~ ("/" name "$") } on && /^Rss:/ { sum += $2 } END { print sum * 1024 }' \
        "/proc/$probe/smaps"
}

expect_files() {
    local group
    for group in default platform; do
        expect_parts_add_up "$group" ProgramSize
        expect_parts_add_up "$group" MMIO
        expect_figure ".${group}[\"MMIO/level\\\\x1b1.pak\"] | [.kind, .bytes]" "[\"part\",$((3 * MIB))]"
        expect_figure "[.$group | keys[] | select(startswith(\"MMIO/\"))] | length" 17
        expect_near ".${group}[\"MMIO/(other)\"].bytes" "485 / 16"
        expect_near ".${group}[\"ProgramSize/pages\"].bytes" 6
    done
    expect_parts_add_up default Mappings
    expect_figure '.default | [.["Mappings/World", "Mappings/World/Terrain", "Mappings/Untagged"].bytes / 1048576]' '[8,8,2]'
}

test_measured_rows_open_into_libraries_files_and_tags() {
    start_pages files
    expect_files
    local libc
    libc=$(rss_of_file libc.so.6)
    [ "$libc" = 0 ] || expect_between "$(figure '.default["ProgramSize/libc.so.6"].bytes')" $((libc - MIB / 8)) $((libc + MIB / 8)) libc
    kill_probe
    look
    expect_files
}

test_a_process_without_the_tracker_has_them_too() {
    start_probe "$PAGES" files
    look
    expect_parts_add_up platform ProgramSize
    expect_near '.platform["ProgramSize/pages"].bytes' 6
    expect_near '.platform["MMIO/(other)"].bytes' "485 / 16"
}

test_who_mapped_a_file_is_no_part_of_the_mappings() {
    start_pages files
    expect_figure '.platform_sets.Functions | map_values(.bytes / 1048576)' '{"map_terrain":8,"map_scratch":2}'
    llmtop stacks --platform "$probe" >folded
    expect_match "$(cat folded)" map_terrain
    expect_no_match "$(cat folded)" 'map_archive|map_shards'
}

test_a_recording_keeps_who_mapped_a_file() {
    start_pages files
    llmtop record "$probe" -o files.llmrec --count 1
    llmtop exec files.llmrec 'stat llmfull' 'filter map_archive' >view
    expect_match "$(tr -d '\n' <view)" 'MMIO.*level.*map_archive +3\.00'
}

test_a_rule_moves_a_mapping_under_mappings_too() {
    start_pages files
    echo 'function map_scratch = Scratch' >rules
    llmtop dump --json --rules rules "$probe" >dump.json
    expect_figure '.default | [.["Mappings/Scratch", "Mappings/Untagged"].bytes / 1048576]' '[2,0]'
    expect_parts_add_up default Mappings
}

test_a_budget_reaches_a_part_only_under_its_whole() {
    need_small_pages
    start_pages untouched
    expect_status 0 llmtop check "$probe" --budget 'FMalloc*=20M'
    expect_status 1 llmtop check "$probe" --budget 'FMallocUnused/Free=20M'
    expect_status 1 llmtop check "$probe" --budget 'FMallocUnused/*=20M'
}

test_csv_and_prometheus_leave_the_parts_out() {
    start_pages files
    expect_no_match "$(llmtop prometheus "$probe")" 'ProgramSize/|MMIO/|Mappings/'
    llmtop csv "$probe" -o out --count 1
    expect_match "$(cat out/*)" ProgramSize
    expect_no_match "$(cat out/*)" 'ProgramSize/|MMIO/|Mappings/'
}

run_tests
