/* A profile: stacks of named frames, each with a value of every type that the profile lists. Call trees, collapsed
 * stacks, flame graphs and pprof's files are views of it. It owns its text, so it needs no source and no symbols once
 * it is built. Zeroed, it is empty. One thread at a time. */
#ifndef PROFILE_PROFILE_H
#define PROFILE_PROFILE_H

#include "base/id_index.h"
#include "base/quantity.h"
#include "base/string_arena.h"

struct profile_value_type {
    const char *name; /* as pprof would call it: "inuse_space" */
    enum quantity unit;
};

/* An executable or a library. All text here and below is safe text. */
struct profile_mapping {
    const char *path;
    const char *build_id; /* in hexadecimal, or "" */
};

struct profile_frame {
    const char *function, *module;
    const char *file; /* "" if it is not known */
    uint32_t line;
    uint32_t mapping; /* from profile_intern_mapping, or 0 */
    uint64_t address; /* with a mapping: of the instruction, as that file counts */
};

/* One stack. Several samples may have the same label and frames. */
struct profile_sample {
    const char *label; /* a path that groups stacks, such as a tag */
    size_t depth;      /* at least 1 */
    int64_t error;     /* one standard deviation of the first value; 0 if that is exact; or UNAVAILABLE */
    bool estimate;     /* without it, the error lies only in the choice of callers, and the function's total is exact */
    bool stackless;    /* stacks were recorded under this label, but not for what this sample counts */

    /* Filled in by profile_add. */
    const uint32_t *stack; /* indexes into the profile's frames, innermost first */
    const int64_t *values; /* by type; any may be UNAVAILABLE */
};

struct profile {
    const struct profile_value_type *types; /* static; the builder sets them before it adds a sample */
    size_t type_count;

    /* For a file that stands alone. The builder may set any of these. */
    const char *label_name;                /* static: what the samples' labels are, such as "tag" */
    struct profile_value_type period_type; /* static: what kind of profile it is, such as "space" or "cpu" */
    int64_t period;                        /* between two samples */
    int64_t time, duration;                /* nanoseconds; the first since the epoch */

    struct profile_mapping *mappings; /* the executable comes first */
    const char **comments;
    size_t mapping_count, mapping_capacity, comment_count, comment_capacity;
    struct profile_sample *samples;
    struct profile_frame *frames; /* each differs from the others */
    size_t sample_count, sample_capacity, frame_count, frame_capacity;
    struct id_index frame_index;
    struct string_arena *arena;
};

/* One more than the mapping's index, which is that of a copy if the profile has none like it. It searches them all. */
uint32_t profile_intern_mapping(struct profile *profile, const struct profile_mapping *mapping);

/* The frame's index, which is that of a copy if the profile has none like it. */
uint32_t profile_intern_frame(struct profile *profile, const struct profile_frame *frame);

/* Copies the sample, the indexes of its `depth` frames, innermost first, and a value for each type. */
void profile_add(struct profile *profile, struct profile_sample sample, const uint32_t *frames, const int64_t *values);

/* Copies a remark for whoever reads the profile. */
void profile_comment(struct profile *profile, const char *text);

/* Leaves it empty. */
void profile_free(struct profile *profile);

/* NULL if the profile has no values of that name. */
const struct profile_value_type *profile_find_type(const struct profile *profile, const char *name);

/* Whether every sample has its value of that type, which is one of the profile's. */
bool profile_is_complete(const struct profile *profile, const struct profile_value_type *type);

/* UNAVAILABLE if the profile has no values of that name. */
int64_t profile_value(const struct profile *profile, const struct profile_sample *sample, const char *type_name);

#endif
