# shellcheck shell=bash
# What the tests of demands for assets share.

# shellcheck source=tests/support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"
export TZ=UTC

# shellcheck disable=SC2034 # read by the tests
readonly FIXTURE=$SOURCE_DIR/tests/assets/events-v1.jsonl

# The number of each state and reason, as a program's compiler sees it.
declare -A NUMBER
number_the_names() {
    local name number
    while read -r name; do
        [ "$name" != NONE ] || number=0
        NUMBER[${name//_/}]=$((number++))
    done < <(sed -nE 's/^ +LLM_(ASSET|REASON)_([A-Z_]+)\b.*/\2/p' "$SOURCE_DIR/include/llm/asset.h")
}
number_the_names

start_streamer() {
    need jq
    start_probe "$BUILD_DIR/tests/assets/probes/streamer" -LLM
}

# go STATE[:REASON]...: the streamer's latest demand takes these steps.
go() {
    local step calls=
    for step in "${@^^}"; do
        [[ $step == *:* ]] || step+=:NONE
        calls+="go ${NUMBER[${step%:*}]} ${NUMBER[${step#*:}]};"
    done
    tell_probe "$calls"
}

# event ASSET FROM TO BEGIN END [MORE]: a line of a log, for r1 on android. MORE is further keys.
event() {
    printf '{"asset": "%s", "revision": "%s", "target": "%s", "from": "%s", "to": "%s", "begin": %s, "end": %s%s}\n' \
        "$1" "${revision:-r1}" "${target:-android}" "$2" "$3" "$4" "$5" "${6:+, $6}"
}

# demands FILTER TARGET [OPTION]...: a line for each demand.
demands() {
    need jq
    llmtop dump --json "${@:2}" | jq -cr ".demands[] | $1"
}

# expect_answer TEXT STATE CHECK: the answer names this last good state and this row of the table, and no other.
expect_answer() {
    expect_equal "$(grep -E '^(Last good state|Check):' <<<"$1")" "Last good state: $2${3:+$'\n'Check: $3}" "in"$'\n'"$1"$'\n'
}

# shellcheck disable=SC2034 # read by the tests
readonly CHECK_BUILD="the build, target compatibility, dependencies" \
    CHECK_DOWNLOAD="the queue, the download, its checksum, temporary files, the atomic switch" \
    CHECK_BUDGET="the memory budget, references, eviction" \
    CHECK_ACTOR="an old generation, the actor, components, materials, the main thread's apply queue" \
    CHECK_CAMERA="bounds, culling, hidden state, the material pass, the scene proxy, the camera"
