/* Reads a segment's modules, sites, frames and stacks. One thread at a time. */
#ifndef SAMPLE_CODE_SECTIONS_H
#define SAMPLE_CODE_SECTIONS_H

#include "sample/code_tables.h"
#include "sample/reader.h"

/* Adds what is new, so the tables then explain every id that was copied before. */
bool code_sections_read(struct code_tables *tables, struct reader *reader, struct error *error);

#endif
