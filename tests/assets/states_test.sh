#!/bin/bash
# Which transitions are legal, and what a commit answers, through the library and through a log.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/assets/lib.sh"

# For each state: a way to reach it, and all the states that may follow it.
readonly TABLE="\
None              |                                                      | SourceValidated ArtifactBuilt ArtifactVerified Acquired Installed Resident
SourceValidated   | SourceValidated                                      | ArtifactBuilt Failed
ArtifactBuilt     | SourceValidated ArtifactBuilt                        | ArtifactVerified Failed
ArtifactVerified  | ArtifactBuilt ArtifactVerified                       | Acquired Failed
Acquired          | ArtifactVerified Acquired                            | Installed Failed
Installed         | Installed                                            | Resident Failed
Resident          | Installed Resident                                   | Materialized MaterializedLogic Cancelled
Materialized      | Resident Materialized                                | PresentationReady Stale
PresentationReady | Resident Materialized PresentationReady              | FirstPresented
FirstPresented    | Resident Materialized PresentationReady FirstPresented |
MaterializedLogic | Resident MaterializedLogic                           |
Failed            | Acquired Failed                                      | Fallback
Cancelled         | Resident Cancelled                                   |
Stale             | Resident Materialized Stale                          | Fallback
Fallback          | Installed Failed Fallback                            | PresentationReady"

# for_each_pair COMMAND: runs it with a name and the states to go through, and notes what must come of them.
for_each_pair() {
    local states from way next to
    states=$(cut -d ' ' -f 1 <<<"$TABLE")
    while IFS='|' read -r from way next; do
        from=${from%% *}
        for to in $states; do
            # shellcheck disable=SC2086 # a list
            "$1" "$from>$to" $way "$to"
            if [[ "$next " == *" $to "* ]]; then echo "$from>$to $to 0"; else echo "$from>$to $from 1"; fi >>expected
        done
    done <<<"$TABLE"
    expect_equal "$(wc -l <expected)" 225 pairs
}

expect_pairs() {
    diff <(sort expected) <(demands '"\(.asset) \(.state) \(.faults)"' "$1" | sort) || fail "see above"
}

through_the_library() {
    tell_probe "begin $1"
    go "${@:2}"
}

through_a_log() {
    local from=None to time=100
    for to in "${@:2}"; do
        event "$1" "$from" "$to" $time $((time + 1)) '"demand": 1' >>log
        from=$to time=$((time + 1))
    done
}

test_every_pair_of_states_through_the_library() {
    start_streamer
    for_each_pair through_the_library
    expect_pairs "$probe"
}

test_every_pair_of_states_through_a_log_in_any_order() {
    for_each_pair through_a_log
    expect_pairs log
    tac log >backwards
    expect_pairs backwards
    shuf --random-source="$FIXTURE" log >shuffled
    expect_pairs shuffled
}

test_a_demand_goes_on_after_a_fault() {
    start_streamer
    tell_probe begin Hero
    go Installed FirstPresented Stale Failed:Other Resident Cancelled Fallback PresentationReady FirstPresented
    expect_equal "$(demands '[.state, .faults]' "$probe")" '["FirstPresented",4]'
    expect_match "$(llmtop exec "$probe" 'why Hero')" \
        '^Faults: 4 illegal transitions, which changed nothing: Installed to FirstPresented, Installed to Stale, \.\.\.$'
}

test_a_second_way_out_of_a_state_is_a_fault_for_a_demand_and_a_retry_for_an_artifact() {
    local context
    for context in '"demand": 1' ''; do
        event "Hero${context:+Asked}" Acquired Installed 20 21 "$context"
        event "Hero${context:+Asked}" Acquired Failed 10 11 "$context"
    done >log
    event Tree Acquired Installed 10 11 >>log
    event Tree Acquired Failed 20 21 >>log
    expect_equal "$(demands '"\(.asset) \(.state) \(.last_good) \(.faults)"' log | sort)" "Hero Installed Installed 0
HeroAsked Failed Acquired 1
Tree Failed Acquired 0"
}

# expect_commit GENERATION READY ANSWER STANDS
expect_commit() {
    tell_probe commit "$1" "$2"
    expect_equal "$REPLY" "$3" "the answer"
    expect_equal "$(demands '"\(.state) \(.held_for) \(.events[-1].reason) \(.faults)"' "$probe")" "$4"
}

test_a_commit_is_pending_until_all_is_ready() {
    start_streamer
    tell_probe begin Hero Lobby 5
    go Resident Materialized
    expect_commit 5 6 pending "Materialized ArtifactsPending None 0"
    expect_commit 5 5 pending "Materialized DependenciesPending None 0"
    expect_commit 5 3 pending "Materialized EntityPending None 0"
    expect_match "$(llmtop exec "$probe" 'why Hero')" '^Held for: EntityPending$'
    expect_commit 5 7 ready "PresentationReady null None 0"
}

test_a_commit_of_an_old_generation_is_stale_whatever_is_ready() {
    start_streamer
    tell_probe begin Hero Lobby 5
    go Resident Materialized
    expect_commit 6 0 stale "Stale null GenerationMismatch 0"
    expect_commit 6 7 stale "Stale null GenerationMismatch 0"
    expect_answer "$(llmtop exec "$probe" 'why Hero')" Materialized "$CHECK_ACTOR"
}

test_every_reason_of_the_header_has_its_name() {
    start_streamer
    local name
    for name in $(sed -nE 's/^ +LLM_REASON_([A-Z_]+),?$/\1/p' "$SOURCE_DIR/include/llm/asset.h" | tr -d _); do
        tell_probe begin "$name"
        go "Installed:$name"
    done
    tell_probe 'begin REASON999; go 5 999'
    expect_equal "$(demands '.asset == (.events[0].reason | ascii_upcase)' "$probe" | uniq -c | xargs)" "24 true"
}

run_tests
