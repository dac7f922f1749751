/* Streams the blocks' contents once, and keeps only their edges and vtables. On the scan's thread only. */
#ifndef SCAN_READING_POINTERS_H
#define SCAN_READING_POINTERS_H

#include "scan/marking/marking.h"
#include "scan/progress.h"
#include "scan/reading/block_index.h"
#include "scan/reading/words.h"

/* False if cancelled. */
bool pointers_read(struct marking *marking, struct word_reader *reader, const struct block_index *index,
                   struct classes *classes, struct stage stage);

#endif
