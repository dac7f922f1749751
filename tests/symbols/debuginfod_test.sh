#!/bin/bash
# Names from Debian's debuginfod. It listens on every interface, so the tests have a network of their own, with nothing
# but loopback.

# shellcheck source=tests/symbols/common.sh
source "$SOURCE_DIR/tests/symbols/common.sh"
# shellcheck source=tests/console/tmux.sh
source "$SOURCE_DIR/tests/console/tmux.sh"

need debuginfod ip python3 cc
if [ -z "${OWN_NETWORK:-}" ]; then
    unshare -rn true 2>/dev/null || skip "no network namespace can be made here"
    OWN_NETWORK=1 exec unshare -rn bash "$0"
fi
ip link set lo up
unset http_proxy all_proxy ALL_PROXY XDG_CACHE_HOME "${!DEBUGINFOD_@}"
port=8002

has_indexed() {
    DEBUGINFOD_URLS=http://127.0.0.1:$port DEBUGINFOD_CACHE_PATH=$(mktemp -d -p .) \
        debuginfod-find debuginfo ./program >/dev/null 2>&1
}

# Starts a stripped shop, and a server that has its debug file. Requests reach that through slow_server.py, at $server.
start_stripped_shop() {
    mkdir served
    cc -D_GNU_SOURCE -g -O0 -fno-builtin -pthread -Wl,--build-id -o served/program "$probes/shop.c" -ldl
    strip -o program served/program
    port=$((port + BASHPID % 20000))
    debuginfod -d :memory: -p $port -F served >server.log 2>&1 &
    on_exit "kill -KILL $!"
    wait_until has_indexed
    python3 "$probes/slow_server.py" $port >proxy.port 2>proxy.log &
    on_exit "kill $!"
    wait_until test -s proxy.port
    server=http://127.0.0.1:$(cat proxy.port)
    start_shop ./program
    tell_each direct large
}

requests_for_program() {
    grep -c "$(readelf -n program | sed -n 's/.*Build ID: //p')" requests
}

test_a_stripped_program_gets_its_names_and_lines() {
    start_stripped_shop
    touch go
    DEBUGINFOD_URLS=$server look "$probe"
    expect_exact .sets.Functions keep_direct 500000
    expect_equal "$(ask '.sets.Functions.keep_large.bytes')" 3000000
    expect_equal "$(ask -c .warnings)" '[]'

    llmtop record "$probe" --count 1 -o offsets.llm
    DEBUGINFOD_URLS=$server llmtop record offsets.llm -o named.llm
    expect_match "$(frames named.llm)" "keep_direct.*shop.c:$(line_of 'the direct call' shop.c)"
    expect_equal "$(requests_for_program)" 1 "downloads"
}

test_a_scan_gets_the_names_of_a_stripped_programs_globals() {
    start_stripped_shop
    touch go
    expect_no_match "$(llmtop scan "$probe" --json)" '"kept"'
    expect_match "$(DEBUGINFOD_URLS=$server llmtop scan "$probe" --json)" '"kept"'
}

test_without_the_variable_nothing_is_asked_or_loaded() {
    start_stripped_shop
    touch go
    DEBUGINFOD_URLS=$server look "$probe"
    rm requests
    for setting in "-u DEBUGINFOD_URLS" "DEBUGINFOD_URLS="; do
        # shellcheck disable=SC2086 # one or two words
        env $setting LD_DEBUG=files llmtop dump --json "$probe" >snapshot.json 2>loaded
        expect_match "$(cat loaded)" libdw
        expect_no_match "$(cat loaded)" 'debuginfod|curl'
        expect_no_match "$(functions)" keep_direct
    done
    [ ! -e requests ] || fail "the server was asked: $(cat requests)"
}

test_a_server_that_fails_is_named_as_the_cause() {
    start_stripped_shop
    DEBUGINFOD_URLS=http://127.0.0.1:1 look "$probe"
    expect_match "$(ask '.warnings[]')" 'program is stripped \(debuginfod: .+\); give the folder'
}

test_the_console_goes_on_during_a_download_and_its_recording_gains_the_names() {
    start_stripped_shop
    mkfifo input
    exec 7<>input
    open_shell 7>&-
    enter "cat input | DEBUGINFOD_URLS=$server llmtop run --save run.llm -- ./program large"
    see 'Downloading symbols: 50%'
    see 'program\+0x'
    press 3
    see '\[3:Platform\]'
    press 1
    touch go
    see 'keep_large'
    press q
    see 'Stop it'
    press s
    exec 7>&-
    see '^shell\$ *$'
    look run.llm
    expect_match "$(functions)" keep_large
}

test_a_recording_in_the_console_gains_the_names() {
    start_stripped_shop
    llmtop record "$probe" --count 1 -o offsets.llm
    open_shell
    enter "DEBUGINFOD_URLS=$server llmtop offsets.llm"
    see 'Downloading symbols: 50%'
    touch go
    see keep_large
}

test_quitting_ends_a_download() {
    start_stripped_shop
    open_shell
    enter "DEBUGINFOD_URLS=$server llmtop $probe; echo status \$?"
    see 'Downloading symbols: 50%'
    press q
    see 'status 0'
}

test_a_subcommand_shows_the_progress_of_its_download() {
    start_stripped_shop
    open_shell
    enter "DEBUGINFOD_URLS=$server llmtop stacks $probe"
    see '50% .* Downloading the symbols of program'
    touch go
    see ';keep_large '
}

run_tests
