# shellcheck shell=bash
# What the tests of frames and hitches share. Most functions here print lines for puppet.c.

# shellcheck source=tests/support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"

readonly PUPPET=$BUILD_DIR/tests/frames/puppet

# say 'LINE; LINE'...
say() {
    local IFS=';'
    printf '%s\n' "${*//; /;}" | tr ';' '\n'
}

# work THREAD NAME MS, idle THREAD NAME MS: a scope of the group Engine that works, or waits.
work() {
    say "$1 begin Engine $2; pass $3; $1 end"
}

idle() {
    say "$1 sleep Engine $2; pass $3; $1 end"
}

# calm COUNT: frames of 16 ms, in which Game works for 6.
calm() {
    local i
    for ((i = 0; i < $1; i++)); do
        work Game Tick 6
        idle Game WaitForRender 10
        say 'Game frame'
    done
}

# A frame of 426 ms: Game loads for 10 ms and waits for the rest, while Render takes 4 ms to pass 300 commands on to
# Submit. The third takes 113 ms and the others 1 ms each, and each allocates 4096 bytes.
synchronous_load() {
    local i
    say 'Game begin Engine Tick; Game begin Engine LoadAssetSync; Game queue g; pass 10; Game end; Game end' \
        'Game sleep Engine WaitForRender' \
        'Render run g BeginFrame; Render phase BasePass; Render queue r; Render phase; pass 4; Render end' \
        'Render sleep Engine WaitForSubmit'
    for ((i = 1; i <= 300; i++)); do
        printf 'Submit run r CreateVertexBuffer house_%02d\nSubmit allocate 4096\npass %d\nSubmit end\n' \
            "$i" $((i == 3 ? 113 : 1))
    done
    say 'Render end; Game end; Game frame'
}

# shellcheck disable=SC2034 # read by the tests
readonly VERDICT='Submit spent 412 ms in 300 CreateVertexBuffer (slowest: house_03), queued in Render/BeginFrame, from Game/Tick/LoadAssetSync'

# Runs the lines of its input by the injected clock, from the start of frame 1, and leaves the segment as dead.llmseg.
act() {
    act_without_frames < <(say 'Render; Submit; Game frame' && cat)
}

act_without_frames() {
    local status=0
    { cat && say die; } >lines
    ("$PUPPET" <lines >/dev/null || exit) 2>puppet.err || status=$?
    expect_equal "$status" 137 "the puppet's status ($(cat puppet.err))"
    mv "$LLM_DIR"/*.llmseg dead.llmseg
}

# tell 'LINE; LINE'...: to a puppet that start_probe has started.
tell() {
    say "$@" >&8
    tell_probe wait
}

# show COMMAND...: what the console prints for $target, with single spaces.
show() {
    llmtop exec "${target:-dead.llmseg}" "$@" | tr -s ' '
}

# expect_words TEXT WORDS: they stand in it, wherever its lines break.
expect_words() {
    [[ $(tr -s ' \n' ' ' <<<"$1") == *"$2"* ]] || fail "no '$2' in:"$'\n'"$1"
}
