/* The profile of a snapshot's live heap or mappings, with each stack's tag as its label. Building it looks up symbols,
 * which may read ELF and DWARF files. One thread at a time. */
#ifndef PROFILE_MEMORY_PROFILE_H
#define PROFILE_MEMORY_PROFILE_H

#include "profile/profile.h"
#include "source/source.h"

/* The names of its value types. The bytes of a mapping are its resident bytes. */
#define MEMORY_BYTES "inuse_space"
#define MEMORY_BLOCKS "inuse_objects"
#define MEMORY_RESERVED "reserved_space" /* of mappings alone */
#define MEMORY_CALLS "alloc_objects"     /* calls that have ever allocated */
#define MEMORY_ALLOCATED "alloc_space"   /* ever, as estimated from samples */
#define MEMORY_RESIDENT "resident_space" /* of the heap, in a call tree */

#define MEMORY_SAMPLED_NOTE "some figures are estimated from samples; 'llmtop run --stacks TAG' makes them exact"

typedef bool usage_filter(const void *context, const struct snapshot *snapshot, const struct function_usage *usage);

/* For a call tree, with source lines and every type. `with_idle` adds the stacks that have made calls and hold nothing.
 * It replaces the profile with the usages that pass the filter; no other is symbolized. A stack begins at the function
 * that is charged, so it has no allocators or wrappers. The snapshot must be of the source's current program image. */
void memory_profile_build(struct profile *profile, struct source *source, const struct snapshot *snapshot,
                          bool mappings, bool with_idle, usage_filter *filter, const void *context);

struct memory_request {
    const char *tag; /* only this tag and the tags under it; NULL for all */
    bool mappings;   /* in place of the heap */
    bool blocks;     /* are all that is wanted, so the bytes may be unavailable */
    bool calls;      /* that have ever allocated, in place of what is live */
    bool whole;      /* for a file that stands alone: every type, with source lines, addresses and comments */
};

/* The same for what a user asks. It fails, and leaves the profile empty, if the snapshot cannot
 * answer. */
bool memory_profile_request(struct profile *profile, struct source *source, const struct snapshot *snapshot,
                            const struct memory_request *request, struct error *error);

#endif
