/* A table's series over a whole capture, joined from the part that each snapshot has. A zeroed graph is empty. One
 * thread at a time. */
#ifndef EXPORT_HTML_GRAPH_H
#define EXPORT_HTML_GRAPH_H

#include "snapshot/table.h"

enum { GRAPH_POINTS = 2048 };

/* A point stands for 2^`halvings` values in a row, and keeps the highest, so no spike is lost. */
struct graph {
    uint64_t first, last; /* the numbers of the oldest and the newest value */
    unsigned halvings;
    size_t count;
    struct graph_point {
        double value; /* NAN if none of them is known */
        uint64_t number;
    } points[GRAPH_POINTS];
};

/* A value may be added more than once. Values older than the graph's first are left out. */
void graph_add_series(struct graph *graph, const struct table_series *series);

#endif
