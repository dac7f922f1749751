/* A CSV capture as a source. One thread at a time. */
#ifndef CSV_READ_CSV_SOURCE_H
#define CSV_READ_CSV_SOURCE_H

#include "source/source_ops.h"

extern const struct source_ops csv_ops;

#endif
