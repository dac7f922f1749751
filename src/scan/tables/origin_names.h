/* Names the origins of a scan's blocks as a snapshot names its call sites, with wrappers and rules applied. Texts last
 * until the names are freed. One thread at a time. */
#ifndef SCAN_TABLES_ORIGIN_NAMES_H
#define SCAN_TABLES_ORIGIN_NAMES_H

#include "attribution/site_names.h"
#include "scan/blocks/blocks.h"
#include "segment/heap/tag_names.h"

/* Zeroed, it stands for a process without the tracker. */
struct origin_names {
    const struct section_cache *sections;
    struct tag_names tags;
    struct site_names sites;
    struct snapshot texts;
};

struct origin_frame {
    const char *function;
    const char *line; /* "file.c:12", or "" */
};

/* Call it after the scan, so that the segment has every account that the scan saw. */
bool origin_names_read(struct origin_names *names, struct segment_reader *reader, struct read_options *read_options,
                       int32_t pid, struct error *error);
void origin_names_free(struct origin_names *names);

static inline bool origin_names_exist(const struct origin_names *names)
{
    return names->sections != NULL;
}

const char *origin_function(struct origin_names *names, struct block_origin origin);
const char *origin_tag(struct origin_names *names, struct block_origin origin);

/* 0 if only the call site is known. */
uint32_t origin_stack(const struct origin_names *names, struct block_origin origin);

/* The frame that is charged, and then its callers as far as main. Returns their number. It loads source lines. */
size_t origin_frames(struct origin_names *names, struct block_origin origin, struct origin_frame *frames,
                     size_t capacity);

#endif
