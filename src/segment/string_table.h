/* The segment's LABELS as safe text: the names of stats, threads, phases, assets and the like. Only llmtop reads them.
 * One thread at a time. */
#ifndef SEGMENT_STRING_TABLE_H
#define SEGMENT_STRING_TABLE_H

#include "segment/section_cache.h"

/* Zero means empty. */
struct string_table {
    const char **texts;
    size_t count, capacity;
    struct string_arena *text;
};

/* Takes in the labels that are new. Call it after copying whatever refers to them. */
bool string_table_update(struct string_table *table, struct section_cache *sections, struct error *error);
void string_table_free(struct string_table *table);

/* Takes any id. 0 gives "", and an id that was past a limit or is unknown "(other)". The text lasts as long as the
 * table. */
const char *string_table_text(const struct string_table *table, uint32_t id);

#endif
