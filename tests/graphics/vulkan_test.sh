#!/bin/bash
# A program with known resources in Vulkan, and vkcube.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/graphics/lib.sh"

test_named_resources_take_their_bytes_out_of_their_memory() {
    local whole=$((MIB + 4096))
    start_scene vulkan_scene
    take reserve place
    expect_graphics DeviceMemory $whole $whole
    expect_graphics DeviceMemory/spare 4096
    expect_graphics DeviceMemory/early 8192
    expect_graphics DeviceMemory/late 16384
    expect_graphics DeviceMemory/image $((64 * 64 * 2))
    take destroy_buffer
    expect_graphics DeviceMemory/early 0
    expect_graphics DeviceMemory $whole $whole
    local view
    view=$(llmtop exec "$probe" 'stat llmplatform' 'units bytes' 'unfold External/Graphics/DeviceMemory'{,/late})
    expect_match "$view" '^ +place +~16,384 '
    expect_match "$view" '^ +reserve +~1,024,000 '
    take free_pool_first
    expect_graphics DeviceMemory 4096 $whole
    take close_device
    expect_graphics '' 0 $whole
    take open_device reserve
    expect_graphics DeviceMemory $whole
    expect_losses '{}'
}

test_a_command_buffer_counts_each_time_that_it_is_submitted() {
    start_scene vulkan_scene
    take reserve place own_frame upload own_frame
    expect_counter UploadedBytes $((2 * (100 + 10 * 10 * 2)))
}

# cube VARIABLE...: leaves the last snapshot in dump.json, and the loader's account of its layers in err.
cube() {
    need vkcube
    start_display
    VK_LOADER_DEBUG=layer expect_status 0 llmtop run --headless --graphics --save run.llm -- \
        env "$@" vkcube --c 10 --width 64 --height 64
    probe=run.llm look
}

test_vkcube_gives_its_frames_draws_and_swapchain() {
    cube
    expect_figure .frames 10
    expect_counter DrawCalls 1
    expect_counter Primitives 12
    expect_between "$(figure '.platform["External/Graphics/RenderTargets"].peak / (64 * 64 * 4)')" 3 5 images
    expect_graphics '' 0
}

test_presents_reach_a_trace() {
    cube
    llmtop trace run.llm -o trace.json
    expect_equal "$(jq '[.traceEvents[] | select(.name == "vkQueuePresentKHR")] | length' trace.json)" 10
}

test_budgets_hold_the_peak_of_gpu_memory_and_the_counters() {
    cube
    expect_status 0 llmtop check run.llm --budget platform:External/Graphics=64M --budget stat:group_counters/RHI/DrawCalls.max=1
    expect_status 1 llmtop check run.llm --budget platform:External/Graphics=16K
    expect_status 1 llmtop check run.llm --budget stat:group_counters/RHI/Primitives.max=11
}

test_the_users_layers_and_their_path_stay() {
    cube VK_LAYER_PATH=/usr/share/vulkan/explicit_layer.d VK_INSTANCE_LAYERS=VK_LAYER_MESA_overlay
    expect_figure .frames 10
    expect_match "$(cat err)" 'Inserted device layer.*VK_LAYER_MESA_overlay'
}

test_a_descendant_without_the_library_runs_without_the_layer() {
    need vkcube
    start_display
    expect_status 0 llmtop run --headless --graphics -- sh -c 'LD_PRELOAD= vkcube --c 2 --width 64 --height 64; exit'
    expect_match "$(cat err)" 'saw no frame'
}

run_tests
