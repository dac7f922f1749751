/* A copy of libllm for a process that cannot read ours: one in a container, or another user's. */
#ifndef INJECT_LIBRARY_COPY_H
#define INJECT_LIBRARY_COPY_H

#include "inject/image.h"

/* Whether any user may read the file at that absolute path. */
bool library_is_public(const char *path);

/* To a new file that any user may run. */
bool library_copy_file(const char *from, int folder, const char *to);

/* Zeroed, there is none. */
struct library_copy {
    char path[96]; /* as the process sees it */
    int folder;
};

/* Whether the process would find that very file under the same path, and may read it. */
bool library_is_in_reach(const struct image *image, const char *library);

bool library_copy_make(struct library_copy *copy, const struct image *image, const char *library, struct error *error);
void library_copy_remove(struct library_copy *copy);

#endif
