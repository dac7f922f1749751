#!/bin/bash
# Traces of targets that have no scopes, and what the command refuses.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/export/trace/lib.sh"
# shellcheck source=tests/assets/lib.sh
source "$SOURCE_DIR/tests/assets/lib.sh"

write_csv() {
    printf '%s\n' 'Meshes,Meshes/Static,Net,Total,' 2.00,1.00,1.00,5.00, 2.00,1.00,3.00,, 2.00,1.00,3.00,6.00, >game.csv
}

test_csv_gives_counters_and_says_what_it_lacks() {
    write_csv
    trace game.csv --interval 2
    expect_equal "$(grep -E 'default:(Meshes|Net|Total) ' drawn | sort -s -k 2,2)" "$(
        cat <<'END'
counter default:Meshes 0 {"bytes":2097152}
counter default:Meshes 4000000 {"bytes":2097152}
counter default:Net 0 {"bytes":1048576}
counter default:Net 2000000 {"bytes":3145728}
counter default:Net 4000000 {"bytes":3145728}
counter default:Total 0 {"bytes":5242880}
counter default:Total 4000000 {"bytes":6291456}
END
    )"
    expect_match "$(cat err)" '^llmtop: the target has no scopes'
}

test_an_event_log_gives_its_stages() {
    {
        event Hero ArtifactBuilt Failed 1001.5 1003 '"reason": "TargetMismatch"'
        event Hero SourceValidated ArtifactBuilt 1000 1002 '"bytes": 4096'
        event 'Quo\"te\u001b' Acquired Installed 1004 1004.25
    } >cook.jsonl
    trace cook.jsonl
    expect_drawn \
        'async Hero > ArtifactBuilt 0 2000000 {"from":"SourceValidated","to":"ArtifactBuilt","outcome":"Success","ms":2000.0,"bytes":4096}' \
        'async Hero > Failed 2000000 1000000 {"from":"ArtifactBuilt","to":"Failed","outcome":"Failed","reason":"TargetMismatch","ms":1500.0}'
    expect_match "$(cat drawn)" '^async Hero 0 4250000 .*"standing":"stuck".*"last_good":"ArtifactBuilt"'
    expect_match "$(cat drawn)" '^async Quo"te\\x1b > Installed 4000000 250000 '
}

test_a_trace_replaces_a_trace_and_never_a_capture() {
    write_csv
    trace game.csv
    trace game.csv --seconds 1000
    expect_match "$(cat err)" 'no live process'
    cmp trace.json <(llmtop trace game.csv -o - 2>/dev/null)

    cp "$SOURCE_DIR/tests/export/trace/spans-v1.llm" other.llm
    cp "$FIXTURE" log.jsonl
    local before file
    before=$(cksum game.csv other.llm log.jsonl)
    for file in game.csv other.llm log.jsonl; do
        expect_status 2 llmtop trace game.csv -o $file
    done
    expect_equal "$(cksum game.csv other.llm log.jsonl)" "$before"
}

test_a_bad_output_is_refused_before_the_wait() {
    start_probe "$PUPPET" real
    expect_status 2 llmtop trace "$probe" --seconds 1000
    expect_match "$(cat err)" 'add -o FILE.json'
    expect_status 2 llmtop trace "$probe" --seconds 1000 -o nowhere/trace.json
    expect_match "$(cat err)" 'nowhere/trace.json'
}

run_tests
