#!/bin/bash
# What a user's program meets: the library's dependencies and symbols, and an installation.
# shellcheck source=../support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"

library=$BUILD_DIR/.libs/libllm.so
client=$SOURCE_DIR/tests/project/client.c
strict=(-Wall -Wextra -Wpedantic -Werror)

# Installs under ./stage, as a packager does, and points PATH and pkg-config there. Sets $libdir.
install_staged() {
    need pkg-config jq
    MAKEFLAGS='' make -C "$BUILD_DIR" install DESTDIR="$PWD/stage" >install.log 2>&1 || fail "$(cat install.log)"
    PKG_CONFIG_LIBDIR=$(find "$PWD/stage" -name llm.pc -printf %h)
    PATH=$(find "$PWD/stage" -type f -name llmtop -printf %h):$PATH
    libdir=$(find "$PWD/stage" -name libllm.so -printf %h)
    export PKG_CONFIG_LIBDIR PKG_CONFIG_SYSROOT_DIR=$PWD/stage
}

# expect_tracked_client COMPILER FLAG...
expect_tracked_client() {
    local flags
    need "$1"
    install_staged
    read -ra flags < <(pkg-config --cflags --libs llm)
    "$@" "${strict[@]}" "$client" "${flags[@]}" -Wl,-rpath,"$libdir" -o client

    expect_equal "$(./client)" off "the tracker, linked"
    expect_equal "$(./client -LLM)" on "the tracker, with -LLM"
    expect_equal "$(llmtop run --headless --save client.llm -- ./client)" on "the tracker, under llmtop run"
    expect_equal "$(llmtop dump --json client.llm | jq '.default["Client/Buffers"].bytes')" $((3 * 1024 * 1024))
}

test_the_library_needs_libc_alone() {
    local needed
    # The loader, libdl and libpthread are parts of glibc.
    needed=$(readelf -d "$library" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' | grep -Ev '^(ld-|libdl\.|libpthread\.)')
    expect_equal "$needed" libc.so.6
}

exported_symbols() {
    readelf --wide --dyn-syms "$library" |
        awk '$1 ~ /^[0-9]+:$/ && $5 != "LOCAL" && $6 != "HIDDEN" && $7 != "UND" { print $8 }'
}

test_the_library_exports_exactly_the_listed_symbols() {
    diff <(grep -Ev '^(#|$)' "$SOURCE_DIR/tests/project/exports.txt" | sort) <(exported_symbols | sort) ||
        fail "'<' is only in exports.txt, and '>' only in the library"
}

test_a_c11_program_builds_against_the_installation() {
    expect_tracked_client cc -std=c11
}

test_a_cxx17_program_builds_against_the_installation() {
    expect_tracked_client c++ -std=c++17 -x c++
}

test_a_program_with_the_tracker_compiled_out_needs_no_library() {
    cc -std=c11 "${strict[@]}" -DLLM_ENABLED=0 -I"$SOURCE_DIR/include" "$client" -o client
    expect_equal "$(./client -LLM)" off
}

test_the_installed_console_preloads_the_installed_library() {
    install_staged
    expect_status 0 llmtop run --headless -- cat /proc/self/maps
    expect_equal "$(grep -o '/.*libllm\.so.*' out | sort -u)" "$(realpath "$libdir/libllm.so")"
}

run_tests
