#!/bin/bash
# `why` finds each fault that the demo game has planted.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/assets/lib.sh"

why() {
    llmtop exec game.llm --events cook.jsonl "why $1"
}

test_each_planted_fault_gets_its_own_answer() {
    need llm-demo
    "$SOURCE_DIR/contrib/demo/cook" >cook.jsonl
    expect_status 0 llmtop run --headless --tagsets Assets --save game.llm -- llm-demo --frames 60

    local asset state check cause
    while IFS='|' read -r asset state check cause; do
        expect_answer "$(why "$asset")" "$state" "$check"
        expect_match "$(why "$asset")" "$cause"
    done <<END
WrongTargetShader|ArtifactBuilt|$CHECK_BUILD|^Stuck at Failed \(TargetMismatch\)
BadChecksumMusic|Acquired|$CHECK_DOWNLOAD|^Stuck at Failed \(ChecksumMismatch\)
OverBudgetCastle|Installed|$CHECK_BUDGET|^Held for: OverBudget$
NoActorSword|Materialized|$CHECK_ACTOR|^Held for: EntityPending$
CulledStatue|PresentationReady|$CHECK_CAMERA|^Held for: Culled$
StaleHelmet|Materialized|$CHECK_ACTOR|^Stuck at Stale \(GenerationMismatch\)
FallbackBanner|Installed|$CHECK_BUDGET|^A fallback was presented in its place, after Failed \(VariantMissing\)
END
    expect_match "$(why CulledStatue)" '^Memory: .*peak 256.00 KiB; 256.00 KiB resident'
    expect_equal "$(demands 'select(.standing == "finished" and .state != "Cancelled") | [.state, .dedicated_server]' \
        game.llm | sort -u)" $'["FirstPresented",false]\n["MaterializedLogic",true]'
    expect_equal "$(demands .faults game.llm --events cook.jsonl | sort -u)" 0
}

run_tests
