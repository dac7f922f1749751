/* Any table, as page/data_table.js takes it. Values come with the text that the console shows. One thread at a time. */
#ifndef EXPORT_HTML_TABLE_JSON_H
#define EXPORT_HTML_TABLE_JSON_H

#include "export/html/graph.h"
#include "export/html/section.h"

/* Of more than `most` rows, it keeps the first in the table's order. */
json_t *table_json(const struct html_capture *capture, const struct table *table, size_t most);

/* `series` is the latest that the graph was given. */
json_t *table_json_graph(const struct graph *graph, const struct table_series *series);

#endif
