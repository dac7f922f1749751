/* How the peaks of one or more processes stand to their budgets. A verdict keeps its own copy of every text. A zeroed
 * one is empty. One thread at a time.
 *
 * Each row that a glob matches is held to the limit by itself. A budget that names a row in full overrides the globs,
 * and otherwise the tightest holds. A glob that begins with a wildcard matches tags alone. Letter case counts, unless
 * nothing would match. */
#ifndef MODEL_VERDICT_H
#define MODEL_VERDICT_H

#include "model/budget.h"

struct criteria {
    const struct budgets *budgets;
    const struct digest *baseline; /* or NULL */
    struct tolerance tolerance;
};

/* Worse ones come later. */
enum standing {
    STANDING_WITHIN,
    STANDING_OVER,
    STANDING_UNMEASURED, /* the row is there, and its peak or the baseline's is unavailable */
    STANDING_UNKNOWN,    /* the budget matched no row */
};

/* One row against one limit, or a budget that found no row. */
struct finding {
    enum standing standing;
    size_t group;
    enum quantity quantity;
    char *name;    /* the row's; or the glob, if that is unknown */
    char *program; /* of the process that had this peak */
    int32_t pid;
    int64_t peak, limit; /* either may be UNAVAILABLE */
    int64_t baseline;    /* the peak there, which is 0 for a new row */
    bool by_baseline;    /* the limit comes from that, and not from a size */
    bool sampled, estimate;
    const char *likely; /* for an unknown one, the subject that may have been meant; or NULL. The verdict owns it. */
};

/* What one budget has met with. */
struct match {
    bool found;
    struct error likely; /* or "" */
};

struct verdict {
    struct finding *findings;
    size_t count, capacity;
    size_t processes;
    size_t unmeasured; /* processes that lacked a peak which a budget needs */

    struct name_map rows[DIGEST_GROUPS][2]; /* to findings; those by the baseline are apart */
    struct match *matched;                  /* for each budget */
    size_t matched_capacity;
};

/* Judges one process; `criteria` must have the same budgets each time. A row gets a finding for each process that is
 * over, and otherwise one, for the highest peak. These three fail only when out of memory. */
bool verdict_add(struct verdict *verdict, const struct criteria *criteria, const struct digest *digest);

/* After the last process. Adds the budgets that matched nothing, and sorts the findings: the worst standing first, then
 * the fullest. */
bool verdict_close(struct verdict *verdict, const struct budgets *budgets);

/* Both steps, for one capture. */
bool verdict_judge(struct verdict *verdict, const struct criteria *criteria, const struct digest *digest);

void verdict_free(struct verdict *verdict);

/* The worst of the findings. With none, nothing was judged, and that is STANDING_UNMEASURED. */
enum standing verdict_standing(const struct verdict *verdict);

/* The limit that a row of the snapshot is held to, in a closed verdict; or UNAVAILABLE. A summary group that is one
 * whole tag shares that tag's. */
int64_t verdict_limit(const struct verdict *verdict, const struct snapshot *snapshot, enum group_id group,
                      const struct row *row);

/* "gamesrv (4121)", as far as those are known. */
struct error finding_process(const struct finding *finding);

/* One sentence, such as "Audio peaked at 70.00 MiB, 6.00 MiB over its budget of 64.00 MiB". */
struct error finding_text(const struct finding *finding);

#endif
