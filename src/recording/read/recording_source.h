/* A recording as a source. One thread at a time. */
#ifndef RECORDING_READ_RECORDING_SOURCE_H
#define RECORDING_READ_RECORDING_SOURCE_H

#include "source/source_ops.h"

extern const struct source_ops recording_ops;

#endif
