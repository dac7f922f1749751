#!/bin/bash
# What a scan finds lost and held in programs with planted leaks. valgrind gives the independent answer.
# shellcheck source=tests/scan/common.sh
source "$SOURCE_DIR/tests/scan/common.sh"

planted=$BUILD_DIR/tests/scan/marking/planted plugin=$BUILD_DIR/tests/scan/marking/.libs/tls_plugin.so
objects=$BUILD_DIR/tests/scan/marking/objects

# scan_tracked COMMAND...: like scan_untracked, leaves the result in scan.json and the program running.
scan_tracked() {
    start_probe env LD_PRELOAD="$BUILD_DIR/.libs/libllm.so.0" LLM_OPTIONS=-LLM "$@"
    llmtop scan "$probe" --json >scan.json
}

scan_untracked() {
    start_probe "$@"
    llmtop scan "$probe" --json >scan.json
}

# expect_scan FILTER EXPECTED
expect_scan() {
    expect_equal "$(jq -c "$1" scan.json)" "$2" "$1"
}

# valgrind_says KIND: prints "BYTES BLOCKS".
valgrind_says() {
    sed -nE "s/,//g; s/.* $1 lost: ([0-9]+) bytes in ([0-9]+) blocks/\1 \2/p" valgrind.log
}

# Only the tracker knows the sizes that were asked for, so without it the blocks are compared.
expect_as_valgrind() {
    need valgrind jq
    local direct indirect
    valgrind --leak-check=summary --undef-value-errors=no --run-libc-freeres=no --run-cxx-freeres=no \
        --read-inline-info=no --log-file=valgrind.log "$@" </dev/null >/dev/null
    read -ra direct < <(valgrind_says definitely)
    read -ra indirect < <(valgrind_says indirectly)
    scan_untracked "$@"
    expect_scan .unreachable.blocks $((direct[1] + indirect[1]))
    stop_probe
    scan_tracked "$@"
    expect_scan '.unreachable | [.bytes - .indirect, .indirect, .blocks]' \
        "[${direct[0]},${indirect[0]},$((direct[1] + indirect[1]))]"
    expect_scan .possibly_unreachable.blocks 0
}

test_a_leak_is_told_from_a_cache_of_the_same_function() {
    expect_as_valgrind "$planted" messages
    expect_scan .unreachable.bytes 409600
    expect_scan '.holders.history | [.bytes, .blocks, .kind, .holds.node_new.blocks]' '[409600,400,"global",400]'
    expect_scan .reachable.functions.node_new.path '"history > node_new"'
}

test_lists_are_lost_as_valgrind_says() {
    expect_as_valgrind "$planted" lists
    expect_scan .unreachable.blocks 112
    expect_scan '[.holders.history.bytes, .holders.held.blocks]' '[288,3]'
}

test_cycles_are_lost_as_valgrind_says() {
    expect_as_valgrind "$planted" cycles
    expect_scan '[.unreachable.blocks, .holders.history.blocks]' '[17,7]'
}

test_live_threads_hold_by_stack_tls_and_key() {
    expect_as_valgrind "$planted" threads "$plugin"
    expect_scan .unreachable.bytes 3000
    local holder='.holders | with_entries(.key |= sub(" \\(.*"; ""))'
    expect_between "$(jq "$holder"' | ."stack of worker".bytes' scan.json)" 20000 20999 "the worker's stack"
    expect_between "$(jq "$holder"' | ."TLS of worker".bytes' scan.json)" 408192 409999 "the worker's TLS"
    expect_between "$(jq "$holder"' | ."TLS of planted".bytes' scan.json)" 208192 209999 "the main thread's TLS"
}

# valgrind reads the descriptors and TLS that glibc has cached, and so finds less.
test_ended_threads_hide_no_leak_and_make_none() {
    need jq
    scan_tracked "$planted" ended_threads "$plugin"
    expect_scan '[.unreachable.bytes, .unreachable.blocks, .possibly_unreachable.blocks]' '[69000,13,0]'
    stop_probe
    scan_untracked "$planted" ended_threads "$plugin"
    expect_scan .unreachable.blocks 13
}

test_coroutines_that_wait_still_hold() {
    need jq
    scan_tracked "$planted" coroutines
    expect_scan '[.unreachable.blocks, .possibly_unreachable.blocks]' '[0,0]'
    expect_between "$(jq '.holders."anonymous mappings".bytes' scan.json)" 2000 3000 "what the coroutines hold"
}

test_mappings_hold_and_gain_no_page() {
    need jq
    scan_tracked "$planted" mappings
    expect_scan '[.unreachable.blocks, .holders."anonymous mappings".bytes, .holders."mapping of memfd:table".bytes]' \
        '[0,15000,16000]'
    tell_probe
    expect_between "$REPLY" 2 1024 "resident pages of the shared and the file mapping" # each may have a huge page
}

test_the_kernel_holds_what_it_will_hand_back() {
    need jq
    [ -e /proc/self/timers ] || skip "this kernel lists no timers"
    scan_tracked "$planted" kernel
    expect_scan '[.unreachable.bytes, .holders.history.bytes]' '[8000,4000]'
    expect_scan '.holders."epoll sets and timers" | [.bytes, .kind]' '[3000,"kernel"]'
}

test_pointers_that_memmove_is_moving_still_hold() {
    need jq
    local round
    start_probe nice "$planted" moving
    for ((round = 0; round < 5; round++)); do
        llmtop scan "$probe" --json >scan.json
        expect_scan .unreachable.blocks 0
    done
}

test_a_program_may_use_a_block_to_its_usable_size() {
    need jq
    scan_tracked "$BUILD_DIR/tests/scan/marking/greedy"
    expect_scan .unreachable.blocks 0
    stop_probe
    scan_tracked env LD_PRELOAD="$BUILD_DIR/.libs/libllm.so.0 $(installed_library libjemalloc)" \
        "$BUILD_DIR/tests/scan/marking/greedy"
    expect_scan .unreachable.blocks 0
}

test_only_an_aligned_pointer_into_a_block_is_doubtful() {
    need jq
    scan_tracked "$planted" interior
    expect_scan '[.unreachable.blocks, .possibly_unreachable.bytes, .holders.held.bytes]' '[0,524,680]'
}

test_what_two_roots_share_opens() {
    need jq
    scan_tracked "$planted" sharing
    expect_scan '.holders | [.left_owner.bytes, .right_owner.bytes, ."(shared)".holds.node_new.bytes]' '[100,1100,10000]'
    expect_scan '[.holders[].bytes] | add' "$(jq '.reachable.bytes + .possibly_unreachable.bytes' scan.json)"
    stop_probe
    scan_untracked "$planted" sharing
    expect_scan '.holders."(shared)".holds | (.left_owner // .right_owner).blocks' 10
}

test_a_stale_pointer_takes_no_list_from_its_head() {
    need jq
    scan_untracked "$planted" litter
    expect_scan '.holders | [.history.blocks, .left_owner.blocks, ."(shared)".blocks]' '[10,1,9]'
}

test_a_list_of_a_million_needs_no_stack() {
    need jq
    start_probe "$planted" long_list
    (ulimit -s 256 && llmtop scan "$probe" --json >scan.json)
    expect_scan '[.unreachable.blocks, .holders.history.blocks]' '[1000000,1000000]'
}

test_cookies_bases_and_strings_are_as_valgrind_says() {
    expect_as_valgrind "$objects"
    expect_scan '.types."game::Actor" | [.blocks, .retained]' '[2,328]'
}

expect_classes() {
    expect_scan '.types."game::Sector" | [.blocks, .bytes, .retained]' '[20,800,200800]'
    expect_scan '.types | keys' '["game::Actor","game::Pool<int>","game::Sector","game::Texture","game::World"]'
    expect_scan '[.holders[].holds."game::World" | values | .. | ."game::Sector"? | values | .bytes]' '[200800]'
}

test_classes_are_named_in_a_stripped_program() {
    need jq strip
    strip -o game "$objects"
    scan_tracked ./game
    expect_classes
    expect_match "$(jq -r '.holders | keys[]' scan.json)" '^game\+0x[0-9a-f]+$'
    expect_no_match "$(cat scan.json)" Password
}

test_classes_are_named_without_rtti() {
    need jq
    scan_tracked "${objects}_bare"
    expect_classes
    expect_scan '.holders."game::world".kind' '"global"'
}

run_tests
