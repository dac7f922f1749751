# shellcheck shell=bash
# What the tests of --cpu share. They record stutter.c into game.llm.

# shellcheck source=tests/support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"

readonly STUTTER=$BUILD_DIR/tests/cpu/stutter

# Root without its capabilities is an ordinary user to perf events and to the limit on locked memory.
as_user=()
[ "$(id -u)" != 0 ] || ! setpriv --bounding-set=-all --inh-caps=-all true 2>/dev/null ||
    as_user=(setpriv --bounding-set=-all --inh-caps=-all)

# show COMMAND...: on one line, with single spaces.
show() {
    llmtop exec game.llm "$@" | tr -s ' \n' ' '
}

has_samples() {
    [[ $(show 'stat cpu' 2>&1) == *limit_frame_rate* ]]
}

# Under `run --cpu`, until it has been sampled. $game may name another build, and $mode its argument.
play() {
    start_probe "${as_user[@]}" llmtop run --headless --cpu --save game.llm --interval 0.1 -- "${game:-$STUTTER}" ${mode:+"$mode"}
    wait_until has_samples
}

# record_playing [LAUNCHER...]: the same with `record --cpu`, which alone runs under the launcher.
record_playing() {
    LLM_OPTIONS=-LLM start_probe "${as_user[@]}" "${game:-$STUTTER}"
    "$@" llmtop record "$probe" --cpu --interval 0.1 -o game.llm 2>record.err 8>&- &
    recorder=$!
    wait_until has_samples
}

finish() {
    stop_probe
    [ -z "${recorder:-}" ] || wait "$recorder"
}

need_perf_events() {
    [[ $(show 'stat cpu') != *"Running code has no stacks"* ]] || skip "perf events are refused, or have no memory"
}

declare -A frames

# plant HITCH...: notes each one's frame.
plant() {
    local hitch
    for hitch; do
        tell_probe "$hitch"
        frames[$hitch]=$REPLY
    done
}

dump_of() {
    show "stat dumphitches ${frames[$1]}"
}

# cell TABLE ROW COLUMN: a time of the last snapshot, in microseconds.
cell() {
    llmtop dump game.llm --json | jq --arg table "$1" --arg row "$2" --arg column "$3" \
        '.sheets[] | select(.name == $table).rows[$row].values[$column] * 1000 | floor'
}

# shellcheck disable=SC2034 # read by the tests
readonly TIME='~[0-9.]+ m?s'
