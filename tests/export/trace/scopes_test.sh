#!/bin/bash
# Scopes, flows and frames in a trace, by the injected clock: from segments, live processes and recordings.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/export/trace/lib.sh"

# What both fixtures hold.
story() {
    calm 1
    say 'Game begin Engine Tick; pass 1; Game begin Engine Load; pass 2; Game queue g; pass 3; Game end; Game end' \
        'Render run g Upload a_detail_of_more_than_one_span; pass 70.0005; Render end' \
        'Game measure Engine Share 0.5; Game frame' \
        'Game begin Engine Tick; pass 2; Game begin AI Think'
}

expect_story() {
    trace "$1"
    expect_equal "$(grep -E '^(slice (Game|Render)|flow)' drawn | sort)" "$(
        cat <<'END'
flow Game/Tick/Load -> Render/Upload
slice Game/Think 94000.5 0 {"running":true}
slice Game/Tick 0 6000
slice Game/Tick 16000 6000
slice Game/Tick 92000.5 2000 {"running":true}
slice Game/Tick/Load 17000 5000
slice Game/WaitForRender 6000 10000
slice Render/Upload 22000 70000.5 {"detail":"a_detail_of_more_than_one_span","from":"Game/Tick/Load","queue_ms":3.0}
END
    )"
    expect_match "$(cat drawn)" '^slice Frames/Frame 0 16000 \{"number":1,'
    expect_match "$(cat drawn)" '^slice Frames/Hitch 16000 76000.5 \{"number":2,"verdict":"Game spent 70 ms outside every scope"'
    expect_match "$(cat drawn)" '^slice Frames/Frame 92000.5 2000 \{"number":3,"running":true'
    expect_drawn 'counter Engine/Share 16000 {"value":0.5}'
    expect_no_match "$(cat err)" 'not kept|could not be read'
}

# A released format stays readable, so these two files are never made again.
test_the_fixtures_of_version_1_keep_their_spans() {
    tar -xzf "$SOURCE_DIR/tests/export/trace/spans-v1.tar.gz"
    expect_story spans-v1.llmseg
    expect_story "$SOURCE_DIR/tests/export/trace/spans-v1.llm"
}

test_a_dead_process_a_recording_and_its_copy_give_the_same_trace() {
    story | act
    expect_story dead.llmseg
    llmtop record dead.llmseg -o first.llm
    llmtop record first.llm -o second.llm
    expect_story second.llm
}

test_a_recording_with_no_spans_gives_its_frames() {
    trace "$SOURCE_DIR/tests/frames/hitch-v1.llm"
    expect_equal "$(jq .otherData.missing_frames trace.json)" 0
    expect_match "$(cat drawn)" "^slice Frames/Hitch 48000 426000 .*\"verdict\":\"${VERDICT%% (*}"
}

test_every_command_has_a_flow_and_its_detail() {
    { calm 3 && synchronous_load && calm 3; } | act
    trace dead.llmseg
    expect_equal "$(grep ^flow drawn | sort | uniq -c | xargs)" \
        '1 flow Game/Tick/LoadAssetSync -> Render/BeginFrame 300 flow Render/BeginFrame -> Submit/CreateVertexBuffer'
    expect_drawn 'slice Submit/CreateVertexBuffer 64000 113000 {"detail":"house_03","from":"Game/Tick/LoadAssetSync","phase":"BasePass","queue_ms":6.0}'
}

test_a_producer_outside_every_scope_has_a_stand_in_and_an_unknown_one_no_flow() {
    say 'pass 1; Game queue g; pass 1; Render run g Known; pass 1; Render end; Render run u Unknown; pass 1; Render end' |
        act
    trace dead.llmseg
    expect_equal "$(grep ^flow drawn)" 'flow Game/(queued) -> Render/Known'
    expect_drawn 'slice Render/Unknown 3000 1000'
}

test_flows_keep_their_ends_among_other_scopes() {
    say 'Game begin Engine Tick; pass 1' \
        'Game begin Engine Child; pass 1; Game end; pass 1; Game queue a; pass 1' \
        'Game queue b; Game begin Engine Next; pass 1; Game end; pass 1; Game queue c; Game end' \
        'Game begin Engine Later; pass 1; Game end' \
        'Render run a AfterChild; Render begin Engine First; pass 1; Render end; Render end' \
        'Render run b Empty; Render end' \
        'Render run c AtTheEnd; Render queue d; Submit run d AtOnce; pass 1; Submit end; Render end' | act
    trace dead.llmseg
    expect_drawn 'flow Game/Tick -> Render/AfterChild' 'flow Game/Tick -> Render/AtTheEnd' \
        'flow Render/AtTheEnd -> Submit/AtOnce' 'slice Render/AfterChild/First 7000.125 999.875'
    expect_match "$(cat drawn)" '^flow Game/Tick -> Render/.*Empty$'
}

test_a_flow_from_between_two_scopes_starts_in_the_one_around_them() {
    say 'Game begin Engine Tick; Game begin Engine One; pass 1; Game end; Game queue a' \
        'Game begin Engine Two; pass 1; Game end; Game queue b; Game end; pass 1' \
        'Render run a Between; pass 1; Render end; Render run b Last; pass 1; Render end' | act
    trace dead.llmseg
    expect_drawn 'flow Game/Tick -> Render/Between' 'flow Game/Tick -> Render/Last' 'slice Game/Tick/One 0 999.875'
}

test_many_commands_of_one_moment_share_their_start() {
    say 'Game begin Engine Tick; pass 1; Game queue g; pass 1; Game end' >script
    for _ in {1..600}; do say 'Render run g Draw; pass 1; Render end'; done >>script
    act <script
    trace dead.llmseg
    expect_equal "$(count_drawn '^flow Game/Tick -> Render/Draw$')" 600
}

test_a_scope_that_never_ended_holds_what_ran_inside_it() {
    {
        say 'Game begin Engine Level; pass 1' && calm 2 && work Game Tick 3
        say 'Game begin Engine Tick; pass 1; Game queue g; pass 4; Render run g Hang; pass 5; Submit begin Engine Last'
    } | act
    trace dead.llmseg
    expect_drawn 'slice Game/Level 1000 45000 {"running":true}' 'slice Game/Level/Tick 33000 3000' \
        'slice Game/Level/Tick 36000 10000 {"running":true}' \
        'slice Render/Hang 41000 5000 {"from":"Game/Level/Tick","running":true}'
}

test_awkward_names_stay_text() {
    local long
    long=$(printf 'é%.0s' {1..130})
    printf '%s\n' $'T"\\ begin G"roup \e[31m"\\\xff\xe2\x80\xae</script>' 'T"\ queue q' 'pass 1' 'T"\ end' \
        "Render run q 名前 $long" 'pass 1' 'Render end' 'Game measure Engine NotANumber nan' 'Game frame' | act
    trace dead.llmseg
    expect_drawn 'flow T"\/\x1b[31m"\\xff\xe2\x80\xae</script> -> Render/名前'
    expect_match "$(cat drawn)" "\"detail\":\"(é){127}\\\\\\\\xc3\"" # the host cuts at 255 bytes
    expect_no_match "$(cat drawn)" NotANumber
}

# The segment holds 512 blocks, and 14 commands with such a detail fill one.
test_a_hitch_outlasts_later_scopes_and_the_missing_are_counted() {
    { calm 3 && synchronous_load && calm 3; } >script
    awk 'BEGIN { while (n++ < 8000) printf "Submit run u Small %0250d\npass 0.001\nSubmit end\n", n }' >>script
    act <script
    local all kept target
    all=$(grep -c ' end$' script)
    llmtop record dead.llmseg -o dead.llm
    for target in dead.llmseg dead.llm; do
        trace $target
        kept=$(count_drawn '^slice (Game|Render|Submit)/')
        expect_equal "$(count_drawn '^flow Render/BeginFrame -> Submit/CreateVertexBuffer')" 300
        expect_match "$(tail -n 1 <(grep ^slice.Submit drawn))" '^slice Submit/Small 529999 1 .*08000"'
        expect_match "$(cat err)" "^llmtop: $((all - kept)) more scopes are not kept"
        expect_match "$(grep ^instant drawn)" '^instant Submit/Scopes are missing before this '
        expect_equal "$(jq .otherData.missing_scopes trace.json)" $((all - kept))
    done
}

test_a_live_process_is_followed_until_a_signal() {
    start_probe "$PUPPET" real
    tell 'Game frame; Game begin Engine Before; Game end'
    llmtop trace "$probe" --seconds 1000 -o trace.json 2>err &
    local tracer=$!
    on_exit 'jobs -pr | xargs -r kill'
    wait_until catches_sigterm $tracer
    tell 'Game begin Engine During; Game allocate 3000000; Game end; Game frame; Game begin Engine Open; pass 1'
    kill -TERM $tracer
    wait $tracer
    check_trace trace.json >drawn
    expect_equal "$(grep -o '^slice Game/[A-Za-z]*' drawn | cut -d / -f 2 | xargs)" 'Before During Open'
    expect_match "$(grep '^counter default:Untagged' drawn | tail -1)" '"bytes":3[0-9]{6}\}'

    trace "$probe" --seconds 0.05
    expect_equal "$(count_drawn '^slice Game/')" 3
}

catches_sigterm() {
    (("0x$(awk '/^SigCgt/ {print $2}' "/proc/$1/status")" >> 14 & 1))
}

# spoil OFFSET BYTES: in the first block of spans, which is Game's. The header ends with 32 sections of 24 bytes, each of
# which begins with its offset, and the spans are the 22nd.
spoil() {
    local spans
    spans=$(od -An -t u8 -j $((2304 - 32 * 24 + 21 * 24)) -N 8 dead.llmseg)
    cp --sparse=always dead.llmseg spoilt.llmseg
    printf '%b' "$2" | dd of=spoilt.llmseg bs=1 seek=$((spans + $1)) conv=notrunc status=none
    trace spoilt.llmseg
    expect_match "$(cat drawn)" '^slice Render/Upload 22000 70000.5 '
}

test_a_damaged_block_is_reported_and_spares_the_rest() {
    story | act
    spoil 16 '\xff'
    expect_match "$(cat err)" 'some scopes could not be read: the segment is damaged \(spans are on no thread\)'
    expect_drawn 'flow Game/(queued) -> Render/Upload'
    spoil 20 '\xff'
    expect_match "$(cat err)" 'a block of spans is overfull'
    spoil 49 '\xff'
    expect_match "$(cat err)" 'a span makes no sense'
    expect_drawn 'slice Game/Tick 0 6000'
    spoil 37 '\x0f' # the first scope now ends inside a later one
    expect_no_match "$(cat drawn)" '^slice Game/Tick 0 6000$'
}

run_tests
