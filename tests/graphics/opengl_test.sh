#!/bin/bash
# A program with known resources in OpenGL. Every expected size is worked out by hand.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/graphics/lib.sh"

check_known_resources() {
    start_scene gl_scene "$1"
    take failures textures buffers targets
    expect_graphics Textures/mipmapped $((4 * (4 ** 9 - 1) / 3))
    expect_graphics 'Textures/old mipmaps' $(((16 + 4 + 1) * 4))
    expect_graphics 'Textures/two levels' $((64 * 64 + 32 * 32)) $((512 * 512))
    expect_graphics Textures/cube $((6 * 16 * 16 * 8))
    expect_graphics Textures/array $(((32 * 32 + 16 * 16) * 10 * 2))
    expect_graphics Textures/volume $(((512 + 64) * 4))
    expect_graphics Textures/rectangle 400
    expect_graphics Textures/packed/dxt1 $((8 * 8 * 8))
    expect_graphics Textures/packed/bc7 $(((4 + 1 + 1 + 1) * 16))
    expect_graphics Textures $((349524 + 84 + 5120 + 12288 + 25600 + 2304 + 400 + 512 + 112))
    expect_graphics Buffers/indices 600
    expect_graphics Buffers 600 50600
    expect_graphics RenderTargets/shadows 1600
    expect_graphics RenderTargets/smooth 1600
    expect_graphics RenderTargets $((1600 + 1600 + 30 * 30 * 2))
    expect_losses '{}'
}

test_known_resources_give_their_bytes_on_glx() {
    check_known_resources glx
    expect_match "$(llmtop exec "$probe" 'stat llmplatform' 'units bytes' 'unfold External/Graphics/Buffers/indices')" \
        '^ +buffers +~600 '
}

test_known_resources_give_their_bytes_on_egl() {
    check_known_resources egl
}

test_direct_state_access_is_followed() {
    start_scene gl_scene glx
    take direct_access
    expect_graphics Textures/cube $((6 * 8 * 8 * 4))
    expect_graphics Textures/bound $((64 + 8))
    expect_graphics Textures $((1536 + 72 + 100))
    expect_graphics Buffers 730
    expect_graphics RenderTargets 1600
}

test_an_unsized_format_of_es_takes_the_size_of_its_pixels() {
    start_scene gl_scene es
    take unsized
    expect_graphics Textures $(((16 + 4 + 1) * 2))
}

test_es_2_which_cannot_be_asked_for_levels_gives_the_same() {
    scene_variables=(MESA_GLES_VERSION_OVERRIDE=2.0)
    test_an_unsized_format_of_es_takes_the_size_of_its_pixels
}

check_share_groups() {
    start_scene gl_scene "$1"
    take share
    expect_graphics Buffers 320
    take destroy_sharer destroy_current
    expect_graphics Buffers 300
    take let_go
    expect_graphics Buffers 0 320
}

test_objects_last_as_long_as_their_share_group_on_glx() {
    check_share_groups glx
}

test_objects_last_as_long_as_their_share_group_on_egl() {
    check_share_groups egl
    take terminate
    expect_graphics Buffers 0 4000
}

test_a_frame_counts_its_draws_uploads_and_compiles() {
    start_scene gl_scene glx
    take present frame
    expect_counter DrawCalls 5
    expect_counter Primitives $((10 + 2 * 50 + 1 + 3))
    expect_counter UnsizedDraws 1
    expect_counter UploadedBytes 1024
    expect_counter ShaderCompiles 1
}

test_a_hitch_tells_of_the_calls_and_the_size_of_the_slowest() {
    scene_variables=("LD_LIBRARY_PATH=$PWD" __GLX_VENDOR_LIBRARY_NAME=other)
    build_vendor
    start_scene gl_scene glx
    take stall
    expect_match "$(llmtop exec "$probe" 'stat dumphitches worst' | tr '\n' ' ')" 'in 300 glBufferData \(slowest: 12 MiB\)'
}

test_presents_end_frames_until_the_program_does() {
    start_scene gl_scene egl
    take present present own_frame present
    expect_figure .frames 3
}

build_vendor() {
    need_graphics
    build other_vendor -shared -fPIC
    mv other_vendor libGLX_other.so.0
}

# As under prime-run, the variable is set after llmtop has started the program.
test_the_users_vendor_is_used_and_may_not_patch() {
    build_vendor
    scene_variables=("LD_LIBRARY_PATH=$PWD" __GLX_VENDOR_LIBRARY_NAME=other)
    start_scene gl_scene glx
    take present frame
    expect_equal "$(cat scene.err)" chosen
    expect_figure .frames 2
    expect_counter DrawCalls 5
    expect_match "$(env "${scene_variables[@]}" ./gl_scene glx 2>&1 </dev/null)" 'asked to patch'
}

test_the_users_list_of_egl_vendors_is_used() {
    start_display
    build gl_scene -lOpenGL -lGLX -lEGL -lX11 "${WITH_TRACKER[@]}"
    __EGL_VENDOR_LIBRARY_DIRS=$PWD expect_status 1 llmtop run --headless --graphics -- ./gl_scene egl </dev/null
    expect_match "$(cat err)" eglInitialize
}

# 16 KiB a second, by the scene's own clock.
test_a_growing_kind_is_flagged() {
    start_scene gl_scene egl
    tell_probe leak
    kill -KILL "$probe"
    stop_probe || true
    expect_match "$(llmtop exec "$probe" 'stat llmplatform')" \
        '^! Platform: image has grown 0\.[5-9][0-9] MiB a minute .* under External/Graphics/Textures$'
}

# Zink draws through Vulkan, where the same frames and bytes pass the layer.
test_a_driver_on_top_of_vulkan_counts_once() {
    scene_variables=(MESA_LOADER_DRIVER_OVERRIDE=zink GALLIUM_DRIVER=zink)
    start_scene gl_scene egl
    grep -q libvulkan_lvp "/proc/$probe/maps" || skip "this Mesa has no Zink"
    take buffers
    expect_graphics '' 600
}

run_tests
