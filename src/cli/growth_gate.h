/* --no-growth: holds one process to the detector behind the console's warnings (session/leaks.h). A zeroed gate has
 * seen nothing. Main thread only. */
#ifndef CLI_GROWTH_GATE_H
#define CLI_GROWTH_GATE_H

#include "budget/budget_result.h"
#include "session/leaks.h"
#include "session/overlay.h"

struct growth_gate {
    struct leaks leaks;
    struct overlay overlay;

    /* The heap's new highs, which are all that a brief capture shows. */
    int64_t highest, rose_at;
    size_t rises;
    bool exited;
};

/* Takes the snapshots in order. The verdict is that of the `last`. */
void growth_gate_see(struct growth_gate *gate, const struct snapshot *snapshot, bool last);

/* Adds a check for each row that keeps rising, or else one for the process. `summary` is of the same snapshots. */
void growth_gate_judge(const struct growth_gate *gate, const struct capture_summary *summary,
                       struct budget_result *result);

void growth_gate_free(struct growth_gate *gate);

#endif
