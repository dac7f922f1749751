/* A profile as collapsed stacks, which flamegraph.pl reads: "Tag;main;caller;function 4096". Safe on any thread. */
#ifndef EXPORT_COLLAPSED_H
#define EXPORT_COLLAPSED_H

#include "base/buffer.h"
#include "profile/profile.h"

struct collapsed_stack {
    char *path; /* the parts of the label, and then the frames from the outermost, with semicolons between */
    int64_t value;
};

struct collapsed {
    struct collapsed_stack *stacks; /* sorted by path, and each path once */
    size_t count;
    bool sampled; /* some value rests on sampling */
};

/* Sums the values of that type by path. Samples whose value is not positive are left out. */
struct collapsed collapsed_make(const struct profile *profile, const char *type_name);

void collapsed_write(struct buffer *out, const struct collapsed *collapsed);
void collapsed_free(struct collapsed *collapsed);

#endif
