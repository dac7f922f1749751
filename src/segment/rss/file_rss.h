/* The resident bytes of ProgramSize by library and of MMIO by file, with who mapped each. One thread at a time. */
#ifndef SEGMENT_RSS_FILE_RSS_H
#define SEGMENT_RSS_FILE_RSS_H

#include "base/id_index.h"

enum file_kind { FILE_LIBRARY, FILE_MAPPED, FILE_KIND_COUNT };

enum { FILE_NAME_SIZE = 64, FILE_MAX_CALLERS = 6, FILE_MAX_NAMED = 16 /* of each kind, in a reading */ };

struct file_caller {
    uint32_t account; /* from the segment, and unchecked */
    int64_t bytes, mappings, reserved;
};

/* Files of one name count together. */
struct file_rss {
    char name[FILE_NAME_SIZE]; /* without its folder, in any bytes; "" for all the others */
    enum file_kind kind;
    int64_t bytes, peak;
    struct file_caller callers[FILE_MAX_CALLERS]; /* the first that were found */
    size_t caller_count;
};

/* Zero means empty. */
struct file_list {
    struct file_rss *items;
    size_t count, capacity;
    struct id_index index;
};

/* Finds or adds the file, whose name may be cut short. NULL when out of memory. */
struct file_rss *file_list_provide(struct file_list *list, enum file_kind kind, const char *name);

void file_rss_add_caller(struct file_rss *file, const struct file_caller *caller);

/* Adds the largest files of each kind by name, and the rest as one. */
bool file_list_add_largest(struct file_list *to, const struct file_list *from);

bool file_list_copy(struct file_list *to, const struct file_list *from);
void file_list_merge_peaks(struct file_list *into, const struct file_list *from);

/* Gives a change with no known cause to the largest files. */
void file_list_shift(struct file_list *list, enum file_kind kind, int64_t change);

int64_t file_list_sum(const struct file_list *list, enum file_kind kind);

void file_list_clear(struct file_list *list);
void file_list_free(struct file_list *list);

#endif
