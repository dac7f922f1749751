/* Between the files that make a scan's tables. One thread at a time. */
#ifndef SCAN_TABLES_BUILDER_H
#define SCAN_TABLES_BUILDER_H

#include "scan/tables/origin_names.h"
#include "scan/tables/scan_tables.h"
#include "scan/tables/sum_tree.h"

/* Every snapshot carries the tables, so they keep to the largest rows. */
enum { MOST_ROWS = 1500 };

struct builder {
    struct tables *tables;
    const struct scan *scan;
    struct origin_names *names;
    struct text when;
};

#define ADD_TABLE(builder, ...) TABLE_ADD((builder)->tables, .window.scope = (builder)->when.text, __VA_ARGS__)

/* Adds scan, scan_leaks and scan_leaks_tags. */
void leak_tables_add(const struct builder *builder);

#endif
