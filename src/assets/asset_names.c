#include "assets/asset_names.h"

#include "base/mem.h"
#include "wire/assets.h"

static const char *const states[] = {
    [LLM_ASSET_NONE] = "None",
    [LLM_ASSET_SOURCE_VALIDATED] = "SourceValidated",
    [LLM_ASSET_ARTIFACT_BUILT] = "ArtifactBuilt",
    [LLM_ASSET_ARTIFACT_VERIFIED] = "ArtifactVerified",
    [LLM_ASSET_ACQUIRED] = "Acquired",
    [LLM_ASSET_INSTALLED] = "Installed",
    [LLM_ASSET_RESIDENT] = "Resident",
    [LLM_ASSET_MATERIALIZED] = "Materialized",
    [LLM_ASSET_PRESENTATION_READY] = "PresentationReady",
    [LLM_ASSET_FIRST_PRESENTED] = "FirstPresented",
    [LLM_ASSET_MATERIALIZED_LOGIC] = "MaterializedLogic",
    [LLM_ASSET_FAILED] = "Failed",
    [LLM_ASSET_CANCELLED] = "Cancelled",
    [LLM_ASSET_STALE] = "Stale",
    [LLM_ASSET_FALLBACK] = "Fallback",
};
static_assert(COUNT_OF(states) == WIRE_STATE_COUNT, "a name for each state");

static const char *const outcomes[] = {
    [LLM_OUTCOME_SUCCESS] = "Success", [LLM_OUTCOME_FALLBACK] = "Fallback", [LLM_OUTCOME_CANCELLED] = "Cancelled",
    [LLM_OUTCOME_STALE] = "Stale",     [LLM_OUTCOME_FAILED] = "Failed",
};

static const char *const reasons[] = {
    [LLM_REASON_NONE] = "None",
    [LLM_REASON_OTHER] = "Other",
    [LLM_REASON_SOURCE_INVALID] = "SourceInvalid",
    [LLM_REASON_BUILD_FAILED] = "BuildFailed",
    [LLM_REASON_TARGET_MISMATCH] = "TargetMismatch",
    [LLM_REASON_VARIANT_MISSING] = "VariantMissing",
    [LLM_REASON_DEPENDENCY_MISSING] = "DependencyMissing",
    [LLM_REASON_NOT_FOUND] = "NotFound",
    [LLM_REASON_DOWNLOAD_FAILED] = "DownloadFailed",
    [LLM_REASON_TIMEOUT] = "Timeout",
    [LLM_REASON_CHECKSUM_MISMATCH] = "ChecksumMismatch",
    [LLM_REASON_DISK_FULL] = "DiskFull",
    [LLM_REASON_INSTALL_INCOMPLETE] = "InstallIncomplete",
    [LLM_REASON_OVER_BUDGET] = "OverBudget",
    [LLM_REASON_OUT_OF_MEMORY] = "OutOfMemory",
    [LLM_REASON_EVICTED] = "Evicted",
    [LLM_REASON_NO_LONGER_NEEDED] = "NoLongerNeeded",
    [LLM_REASON_GENERATION_MISMATCH] = "GenerationMismatch",
    [LLM_REASON_ARTIFACTS_PENDING] = "ArtifactsPending",
    [LLM_REASON_DEPENDENCIES_PENDING] = "DependenciesPending",
    [LLM_REASON_ENTITY_PENDING] = "EntityPending",
    [LLM_REASON_CULLED] = "Culled",
    [LLM_REASON_HIDDEN] = "Hidden",
};

const char *asset_state_name(uint32_t state)
{
    return state < COUNT_OF(states) ? states[state] : NULL;
}

const char *asset_outcome_name(uint32_t outcome)
{
    return outcome < COUNT_OF(outcomes) ? outcomes[outcome] : NULL;
}

const char *asset_reason_name(uint32_t reason)
{
    return reason == LLM_REASON_NONE ? "" : reason < COUNT_OF(reasons) ? reasons[reason] : NULL;
}

/* A word has ASCII letters alone, whose cases differ in one bit. */
static bool spells(const char *text, const char *word)
{
    for (;; text++, word++) {
        while (*text == ' ' || *text == '-' || *text == '_')
            text++;
        if (!*word || (*text | 0x20) != (*word | 0x20))
            return !*word && !*text;
    }
}

static bool find(const char *const *words, size_t count, const char *text, uint8_t *number)
{
    for (size_t i = 0; i < count; i++) {
        if (words[i] && spells(text, words[i])) {
            *number = (uint8_t)i;
            return true;
        }
    }
    return false;
}

bool asset_state_find(const char *name, uint8_t *state)
{
    return find(states, COUNT_OF(states), name, state);
}

bool asset_outcome_find(const char *name, uint8_t *outcome)
{
    return find(outcomes, COUNT_OF(outcomes), name, outcome);
}

const char *asset_reason_find(const char *name)
{
    uint8_t reason = LLM_REASON_NONE;
    return !*name || find(reasons, COUNT_OF(reasons), name, &reason) ? asset_reason_name(reason) : NULL;
}
