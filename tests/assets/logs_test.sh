#!/bin/bash
# Asset event logs, as a TARGET and joined to one.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/assets/lib.sh"

readonly BRIEF='"\(.asset) \(.demand) \(.standing) \(.state) \(.last_good) \(.events | length)"'
readonly IN_FIXTURE='/Game/Tree null stuck Failed Acquired 2
/Game/Rock 9 stuck SourceValidated SourceValidated 2
/Game/Hero 8 stuck Stale Materialized 6
/Game/Forêt, "vieille" 10 fallback FirstPresented Installed 4
/Game/Door 11 finished MaterializedLogic MaterializedLogic 1
/Game/Hero 7 finished FirstPresented FirstPresented 9
/Game/Rock null unasked ArtifactVerified ArtifactVerified 2'

warnings() {
    llmtop dump --json "$@" | jq -r '.warnings[]'
}

test_a_log_of_version_1_opens_whole() {
    expect_equal "$(demands "$BRIEF" "$FIXTURE")" "$IN_FIXTURE"
    expect_equal "$(warnings "$FIXTURE")" ""
    expect_equal "$(demands 'select(.demand == 7) | .entity, (.events[3] | [.begin, .end, .bytes, .queue_ms, .game_ms])' \
        "$FIXTURE")" $'4711\n[1798182009,1798182010.25,8388608,250,null]'
    expect_match "$(llmtop exec "$FIXTURE" 'why Tree')" '^Stuck at Failed \(ProxyRewroteIt\) for '
}

test_a_recording_of_version_1_keeps_its_demands() {
    expect_equal "$(demands . "$SOURCE_DIR/tests/assets/demands-v1.llm")" "$(demands . "$FIXTURE")"
}

test_order_repeats_and_the_split_into_files_make_no_difference() {
    local whole
    whole=$(demands . "$FIXTURE")
    tac "$FIXTURE" >backwards
    sort "$FIXTURE" "$FIXTURE" >twice
    expect_equal "$(demands . backwards)" "$whole"
    expect_equal "$(demands . twice)" "$whole"
    expect_equal "$(demands . "$FIXTURE" --events "$FIXTURE")" "$whole"
    split -n r/3 "$FIXTURE" part.
    expect_equal "$(demands . part.aa --events part.ab --events <(cat part.ac))" "$whole"
}

test_a_log_is_read_as_windows_saves_it() {
    local encoding
    for encoding in UTF-8 UTF-16LE UTF-16BE; do
        { printf '\xef\xbb\xbf' && sed 's/$/\r/' "$FIXTURE" | head -c -2; } | iconv -t $encoding >log
        expect_equal "$(demands "$BRIEF" log)" "$IN_FIXTURE" $encoding
        expect_equal "$(warnings log)" ""
    done
}

test_utf16_without_its_mark_is_refused() {
    iconv -f UTF-8 -t UTF-16LE "$FIXTURE" >log
    expect_status 2 llmtop dump --json "$FIXTURE" --events log
    expect_match "$(cat err)" 'log:1: .*save it as UTF-8'
}

test_a_bad_line_is_reported_by_number_and_the_rest_are_kept() {
    local line complaint
    while IFS='|' read -r line complaint; do
        { head -n 4 "$FIXTURE" && echo && echo "$line" && tail -n +5 "$FIXTURE"; } >log
        expect_equal "$(demands "$BRIEF" log)" "$IN_FIXTURE"
        expect_match "$(warnings log)" "^log:6: .*$complaint"
    done <<END
{"asset": "A", "to": "Installed",|not a JSON object
[1, 2]|not a JSON object
$(event "" Acquired Installed 1 2)|"asset" is missing
$(event "$(printf %0256d 0)" Acquired Installed 1 2)|at most 255 bytes
$(event $'caf\xe9' Acquired Installed 1 2)|not a JSON object
$(event A Acquired Loaded 1 2)|"to" is 'Loaded'
$(event A Acquired Installed 2 1)|"end" lies before "begin"
$(event A Acquired Installed 1798182000250 1798182000310)|"begin" must be a number of seconds
$(event A Acquired Installed 1 '"soon"')|"end" must be a number
$(event A Acquired Installed 1 2 '"demand": -1')|"demand" must be a whole number
$(event A Acquired Installed 1 2 '"outcome": "Fine"')|"outcome" is 'Fine'
$(event A Acquired Installed 1 2 '"bytes": -5')|"bytes" must be a number from 0 up
$(event A Acquired Installed 1 2 '"queue_ms": 1e300')|"queue_ms" is too large
$(event A Acquired Installed 1 2 '"to": "Failed"')|duplicate
{"asset": "A", "to": "Failed", "begin": 1, "end": 2}|"from" is missing
END
}

test_many_bad_lines_are_counted() {
    { echo 'Cooker 1.2 starts' && cat "$FIXTURE" && seq 29 && printf '{"asset": "cut'; } >log
    expect_status 0 llmtop exec log 'stat assets'
    expect_match "$(cat out)" '^! log:1: '
    expect_match "$(cat out)" '^! log: also bad are lines 27, 28, .*, 46 and 7 more$'
    expect_match "$(cat out)" '^! log:54: the last line is still being written'
    expect_match "$(cat out)" '^7 demands: 3 stuck, 1 fallback, 2 finished, 1 unasked; 1 fault\.$'
}

test_a_file_with_no_event_is_refused() {
    need jq
    jq . "$FIXTURE" >pretty
    expect_status 2 llmtop exec pretty 'stat assets'
    expect_match "$(cat err)" 'no line is an asset event: pretty:1: .*one event on each line'
    expect_status 2 llmtop dump --json "$FIXTURE" --events missing
    expect_match "$(cat err)" "cannot read 'missing'"
    expect_status 2 llmtop dump --json "$FIXTURE" --events .
    expect_match "$(cat err)" 'not a file or a pipe'
}

test_what_needs_memory_says_that_a_log_has_none() {
    expect_status 2 llmtop exec "$FIXTURE" 'stat llm'
    expect_match "$(cat err)" 'event log has no figures of memory'
    expect_status 2 llmtop stacks "$FIXTURE"
    expect_match "$(cat err)" 'event log has no figures of memory'
    expect_status 2 llmtop csv "$FIXTURE" -o -
    expect_match "$(cat err)" 'event log has no figures of memory'
    expect_status 2 llmtop diff "$FIXTURE" "$FIXTURE"
    expect_match "$(cat err)" 'event log has no figures of memory'
}

test_an_output_never_replaces_a_log_that_is_read() {
    cp "$FIXTURE" log
    expect_status 2 llmtop report "$FIXTURE" --events log -o log
    cmp "$FIXTURE" log
}

test_a_stage_that_says_it_failed_has_not_reached_its_state() {
    event Hero acquired INSTALLED 1 2 '"outcome": "failed", "reason": "checksum_mismatch", "demand": "7"' >log
    expect_equal "$(demands '[.demand, .state, .last_good, .events[0].reason]' log)" \
        '[7,"Failed","Acquired","ChecksumMismatch"]'
}

test_numbers_may_be_quoted_or_have_a_point() {
    event Hero Acquired Installed '"1.5"' '"2"' '"demand": 7.0, "entity": 3.0, "bytes": "10", "generation": "18446744073709551615"' >log
    expect_equal "$(demands '[.demand, .entity, .generation, .began, .events[0].bytes]' log)" '[7,"3","18446744073709551615",1.5,10]'
}

test_names_from_a_log_stay_text() {
    event 'a\u001b[2Jb\u0000' Acquired Failed 1 2 '"reason": "\u001b]0;x\u0007", "world": "\n"' >log
    printf '\e[2J\n' >>log
    llmtop exec log 'stat assets' 'why 2J' >out
    expect_no_match "$(cat out)" $'[\e\a]'
    expect_match "$(cat out)" '^Stuck at Failed \(\\x1[bB]\]0;x\\x07\)'
}

test_logs_tell_a_waiting_demand_how_far_its_artifact_has_come() {
    start_streamer
    tell_probe 'begin Hero Lobby 1 r1 android; begin Hero Arena 1 r1 android; begin Tree Lobby 1 r1 android'
    go Installed Resident
    {
        event Hero SourceValidated ArtifactBuilt 3000000000 3000000004 # a clock that runs ahead
        event Hero ArtifactBuilt ArtifactVerified 3000000004 3000000005
        event Tree Acquired Failed 1 2
    } >cooker
    event Hero ArtifactVerified Acquired 10 11 '"demand": 99' >patcher
    event Hero Acquired Failed 11 12 '"demand": 99, "reason": "ChecksumMismatch"' >>patcher
    expect_equal "$(demands '"\(.asset) \(.world) \(.state)"' "$probe" --events cooker --events patcher | sort)" \
        $'Hero Arena Failed\nHero Lobby Failed\nTree Lobby Resident'
    expect_answer "$(llmtop exec "$probe" --events cooker --events patcher 'why Hero @arena')" Acquired "$CHECK_DOWNLOAD"
    expect_match "$(llmtop exec "$probe" --events cooker 'stat assets')" '^  ArtifactBuilt +1 +4000.00 ms'
}

test_a_line_with_a_demands_id_goes_to_that_demand_alone() {
    start_streamer
    tell_probe 'begin Hero Lobby 1 r1 android 7; begin Hero Arena 1 r1 android 8'
    event Hero Acquired Installed 1 2 '"demand": 7, "generation": 1, "world": "Lobby"' >log
    event Hero Acquired Failed 1 2 '"demand": 8' >>log
    expect_equal "$(demands '"\(.demand) \(.state)"' "$probe" --events log | sort)" $'7 Installed\n8 Failed'
}

test_a_build_for_another_target_or_revision_is_a_near_miss() {
    start_streamer
    tell_probe 'begin Hero Lobby 1 r1 android; begin Tree Lobby 1 r1 android; begin Rock Lobby 1 r1 android'
    {
        target=ios event Hero SourceValidated ArtifactBuilt 1 2
        revision=r0 event Tree SourceValidated ArtifactBuilt 1 2
        target=ios event Rock SourceValidated ArtifactBuilt 3 4
        event Rock SourceValidated ArtifactBuilt 1 2
    } >log
    local answer
    answer=$(llmtop exec "$probe" --events log 'why Hero')
    expect_match "$answer" '^Near miss: it was built as r1 for ios, but this demand wants r1 for android\.$'
    expect_answer "$answer" None "$CHECK_BUILD"
    expect_match "$(llmtop exec "$probe" --events log 'stat assets')" '^  Tree .* built as r0 for android '
    expect_no_match "$(llmtop exec "$probe" --events log 'why Rock')" 'Near miss'
}

test_logs_join_a_recording_and_are_kept_in_one() {
    start_streamer
    tell_probe begin Hero Lobby 1 r1 android
    event Hero Acquired Failed 1 2 >log
    llmtop record "$probe" --count 1 -o bare.llm
    llmtop record "$probe" --count 1 -o joined.llm --events log
    expect_equal "$(demands '[.state, (.events | length)]' bare.llm)" '["None",0]'
    expect_equal "$(demands '[.state, (.events | length)]' bare.llm --events log)" '["Failed",1]'
    expect_equal "$(demands '[.state, (.events | length)]' joined.llm)" '["Failed",1]'
    expect_equal "$(demands '[.state, (.events | length)]' joined.llm --events log)" '["Failed",1]'
    expect_match "$(llmtop exec bare.llm --events log 'stat assets')" '^  Failed +1 +1000.00 ms'
}

run_tests
