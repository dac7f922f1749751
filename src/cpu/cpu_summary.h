/* A sampled process's whole run in a few sentences: where its time went, and its worst hitch. One thread at a time. */
#ifndef CPU_CPU_SUMMARY_H
#define CPU_CPU_SUMMARY_H

#include "frames/timing.h"

struct cpu_summary {
    int64_t time; /* of all its threads on a processor */
    struct text lines[4];
    size_t count;
};

/* It is empty if the timing has no samples. */
struct cpu_summary cpu_summary_of(const struct timing *timing, const char *program);

#endif
