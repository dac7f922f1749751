/* The names of states, outcomes and reasons, as logs, recordings and users write them. Safe on any thread. */
#ifndef ASSETS_ASSET_NAMES_H
#define ASSETS_ASSET_NAMES_H

#include <llm/asset.h>

/* Each gives NULL for a number that it does not know. LLM_REASON_NONE gives "". */
const char *asset_state_name(uint32_t state);
const char *asset_outcome_name(uint32_t outcome);
const char *asset_reason_name(uint32_t reason);

/* These ignore case, spaces, hyphens and underscores. */
bool asset_state_find(const char *name, uint8_t *state);
bool asset_outcome_find(const char *name, uint8_t *outcome);

/* The name as asset_reason_name spells it, or NULL for an unknown reason. */
const char *asset_reason_find(const char *name);

#endif
