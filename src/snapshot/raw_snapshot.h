/* The first stage of a snapshot: what the host counted or a file stored, before this reader's symbols, wrappers and
 * rules. Every kind of source fills one, and only attribution/attribution.h turns it into a struct snapshot, so that no
 * output can be handed rows that the rules have yet to change. One thread at a time. */
#ifndef SNAPSHOT_RAW_SNAPSHOT_H
#define SNAPSHOT_RAW_SNAPSHOT_H

#include "snapshot/snapshot.h"

/* It has site usages but no function usages, and no row has its gap yet. Zeroed, it is empty. */
struct raw_snapshot {
    struct snapshot counted;
};

#endif
