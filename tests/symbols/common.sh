# shellcheck shell=bash
# What the tests of functions, symbols and rules share.

# shellcheck source=tests/support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"
export PATH=$BUILD_DIR/tests/symbols:$PATH:/usr/sbin:/sbin
unset LLM_LIBRARY
probes=$SOURCE_DIR/tests/symbols/probes

# start_shop [PROGRAM]: a live process, for tell_probe.
# shellcheck disable=SC2120 # most tests give none
start_shop() {
    start_probe env LD_PRELOAD="$BUILD_DIR/.libs/libllm.so" "${1:-shop}"
}

tell_each() {
    local command
    for command; do
        tell_probe "$command"
    done
}

# dead_shop COMMAND...: leaves a dead process, and its PID in $dead.
dead_shop() {
    expect_status 137 llmtop run --headless shop "$@" die
    # shellcheck disable=SC2034 # read by the tests
    dead=$(cat out)
}

# save FILE RUN_ARGUMENT...
save() {
    rm -f "$1"
    llmtop run --headless --save "$@" </dev/null >/dev/null
}

# look TARGET [OPTION]...: takes the snapshot that the next functions ask.
look() {
    llmtop dump --json "$@" >snapshot.json
}

ask() {
    jq -r "$@" snapshot.json
}

# shellcheck disable=SC2016 # jq's variables
{
    # expect_exact GROUP ROW BYTES
    expect_exact() {
        expect_equal "$(ask --arg row "$2" "$1"'[$row] | "\(.bytes) \(.estimate // false)"')" "$3 false" "$2"
    }

    # expect_estimate GROUP ROW BYTES: within five stated deviations, which a normal error passes less than once
    # in a million times. The deviation is itself bounded, so that a wide one cannot pass the test.
    expect_estimate() {
        local error
        expect_equal "$(ask --arg row "$2" "$1"'[$row].estimate')" true "the mark on $2"
        error=$(ask --arg row "$2" "$1"'[$row].error')
        expect_between "$error" 1 $(($3 / 5)) "the error of $2"
        expect_between "$(ask --arg row "$2" "$1"'[$row].bytes')" $(($3 - 5 * error)) $(($3 + 5 * error)) "$2"
    }
}

expect_functions_add_up() {
    expect_equal "$(ask '.sets.Functions | "\(map(.bytes) | add) \(map(.blocks) | add)"')" \
        "$(ask '.default.Heap | "\(.bytes) \(.blocks)"')" "the sum of the functions"
}

functions() {
    ask '.sets.Functions | to_entries | sort_by(-.value.bytes)[].key'
}

# build_plugin FILE [FLAG]...
build_plugin() {
    need cc
    mkdir -p "$(dirname "$1")"
    cc -shared -fPIC -g -O0 -fno-builtin -Wl,--build-id -o "$@" "$probes/plugin.c"
}

# line_of TEXT FILE
line_of() {
    grep -n -F "$1" "$probes/$2" | cut -d : -f 1
}
