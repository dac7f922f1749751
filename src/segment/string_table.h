/* The segment's LABELS as safe text: the names of stats, threads, phases, assets and the like. Only the console reads
 * them. One thread at a time. */
#ifndef SEGMENT_STRING_TABLE_H
#define SEGMENT_STRING_TABLE_H

#include "segment/section_cache.h"

/* Zeroed, it is empty. */
struct label_list {
    const char **texts;
    size_t count, capacity;
    struct text_block *text;
};

/* Takes in the labels that are new. Call it after copying whatever refers to them. */
bool label_list_update(struct label_list *list, struct reader *reader, struct error *error);
void label_list_free(struct label_list *list);

/* Takes any id. 0 gives "", and one that was past a limit or is not in the list "(other)". The text lasts as long as
 * the list. */
const char *label_list_text(const struct label_list *list, uint32_t id);

#endif
