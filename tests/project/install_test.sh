#!/bin/bash
# What a user's program meets: the library's dependencies and symbols, and an installation.
# shellcheck source=../support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"
# shellcheck source=links.sh
source "$SOURCE_DIR/tests/project/links.sh"

library=$BUILD_DIR/.libs/libllm.so
projects=$SOURCE_DIR/tests/project
client=$projects/client.c
strict=(-Wall -Wextra -Wpedantic -Werror)

# Installs under ./stage, as a packager does, and points PATH and pkg-config there. Sets $libdir.
install_staged() {
    need pkg-config jq
    MAKEFLAGS='' make -C "$BUILD_DIR" install DESTDIR="$PWD/stage" >install.log 2>&1 || fail "$(cat install.log)"
    PKG_CONFIG_LIBDIR=$(find "$PWD/stage" -name llm.pc -printf %h)
    PATH=$(find "$PWD/stage" -type f -name llmtop -executable -printf %h):$PATH
    libdir=$(find "$PWD/stage" -name libllm.so -printf %h)
    export PKG_CONFIG_LIBDIR PKG_CONFIG_SYSROOT_DIR=$PWD/stage
}

# The programs ./client and ./plain are linked with the installed libllm, and ./unhooked with libllm-nohooks.
expect_tracked_programs() {
    expect_equal "$(./client)" off "the tracker, linked"
    expect_equal "$(./client -LLM)" on "the tracker, with -LLM"
    expect_equal "$(llmtop run --headless --save client.llm -- ./client)" on "the tracker, under llmtop run"
    expect_equal "$(llmtop dump --json client.llm | jq '.default["Client/Buffers"].bytes')" $((3 * 1024 * 1024))

    expect_equal "$(./unhooked -LLM)" on "the tracker without hooks"
    expect_match "$(readelf -d unhooked)" '\[libllm-nohooks\.so\.0\]'

    expect_status 137 ./plain -LLM
    expect_equal "$(llmtop dump --json "$LLM_DIR"/*.llmseg | jq .sets.Functions.main.bytes)" $((3 * 1024 * 1024))
}

# expect_pkg_config_serves C_COMPILER CXX_COMPILER
expect_pkg_config_serves() {
    local flags
    need "$@"
    install_staged
    read -ra flags < <(pkg-config --cflags --libs llm-nohooks)
    "$1" "$client" "${flags[@]}" "-Wl,-rpath,$libdir" -o unhooked
    read -ra flags < <(pkg-config --cflags --libs llm)
    flags=("${strict[@]}" '-Wl,--as-needed' "${flags[@]}" "-Wl,-rpath,$libdir")
    "$2" -std=c++17 "$projects/plain.cpp" "${flags[@]}" -o plain
    "$2" -std=c++17 -x c++ "$client" "${flags[@]}" -o client
    expect_tracked_programs
    rm -r "$LLM_DIR" client.llm
    "$1" -std=c11 "$client" "${flags[@]}" -o client
    expect_tracked_programs
}

# expect_cmake_serves C_COMPILER CXX_COMPILER. The stage is not the configured prefix, so this tests a moved one too.
expect_cmake_serves() {
    need cmake "$@"
    install_staged
    CC=$1 CXX=$2 expect_status 0 cmake -S "$projects" -B . -DCMAKE_PREFIX_PATH="$libdir/cmake"
    MAKEFLAGS='' expect_status 0 cmake --build .
    expect_tracked_programs
}

test_the_library_needs_libc_alone() {
    local needed
    # The loader, libdl and libpthread are parts of glibc.
    needed=$(readelf -d "$library" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' | grep -Ev '^(ld-|libdl\.|libpthread\.)')
    expect_equal "$needed" libc.so.6
}

test_the_library_exports_exactly_the_listed_symbols() {
    diff <(grep -Ev '^(#|$)' "$projects/exports.txt" | sort) <(exported_symbols "$library" | sort) ||
        fail "'<' is only in exports.txt, and '>' only in the library"
}

test_the_library_has_its_soname() {
    expect_match "$(readelf -d "$library")" '\(SONAME\).*\[libllm\.so\.0\]'
}

test_programs_build_through_pkg_config_with_gcc() {
    expect_pkg_config_serves gcc g++
}

test_programs_build_through_pkg_config_with_clang() {
    expect_pkg_config_serves clang clang++
}

test_programs_build_through_cmake_with_gcc() {
    expect_cmake_serves gcc g++
}

test_programs_build_through_cmake_with_clang() {
    expect_cmake_serves clang clang++
}

test_the_manual_and_the_completion_are_installed() {
    install_staged
    for file in man1/llmtop.1 man3/libllm.3 llmtop/console.md bash-completion/completions/llmtop; do
        expect_match "$(find stage -type f -size +0)" "/$file\$"
    done
}

test_every_link_of_the_installed_manual_leads_somewhere() {
    local pages
    install_staged
    mapfile -t pages < <(find stage -name '*.md')
    expect_equal "${#pages[@]}" "$(find "$SOURCE_DIR/doc" -name '*.md' | wc -l)" pages
    expect_equal "$(broken_links "${pages[@]}")" '' 'broken links'
    expect_match "$(find stage -name services.md -exec cat {} +)" '\]\(examples/systemd/llmtop\.conf\)'
    expect_match "$(find stage -name architecture.md -exec cat {} +)" '\]\(\.\./glossary\.md\)'
}

test_the_installed_demo_runs_with_its_cooker() {
    need llm-demo
    install_staged
    expect_match "$(type -P llm-demo)" "^$PWD/stage/"
    expect_no_match "$(readelf -d "$(type -P llm-demo)")" "$BUILD_DIR"
    "$(find stage -name cook)" >cook.jsonl
    expect_status 0 llmtop run --headless --save game.llm -- llm-demo --fast --frames 200
    expect_match "$(llmtop exec --events cook.jsonl game.llm 'stat assets')" BadChecksum
}

test_the_installed_lua_module_finds_the_installed_library() {
    need lua5.4 "$BUILD_DIR/llm-demo"
    install_staged
    export LUA_CPATH="$libdir/lua/5.4/?.so"
    lua5.4 -l llm -e 'print(io.open("/proc/self/maps"):read("a"))' >maps
    expect_equal "$(grep -o '/.*libllm\.so.*' maps | sort -u)" "$(realpath "$libdir/libllm.so")"
    llmtop run --headless --save lua.llm -- lua5.4 -l llm -e 'llm.tag("Text") held = ("x"):rep(1 << 20)'
    expect_between "$(llmtop dump --json lua.llm | jq .default.Text.peak)" $((1 << 20)) $((3 << 20))
}

test_uninstalling_leaves_no_file() {
    install_staged
    MAKEFLAGS='' expect_status 0 make -C "$BUILD_DIR" uninstall DESTDIR="$PWD/stage"
    expect_equal "$(find stage ! -type d)" ''
}

test_a_program_with_the_tracker_compiled_out_needs_no_library() {
    cc -std=c11 "${strict[@]}" -DLLM_ENABLED=0 -I"$SOURCE_DIR/include" "$client" -o client
    expect_equal "$(./client -LLM)" off
}

test_the_installed_console_preloads_the_installed_library() {
    install_staged
    chmod a+x . # or root would preload a copy that other users can read
    expect_status 0 llmtop run --headless -- cat /proc/self/maps
    expect_equal "$(grep -o '/.*libllm\.so.*' out | sort -u)" "$(realpath "$libdir/libllm.so")"
}

run_tests
