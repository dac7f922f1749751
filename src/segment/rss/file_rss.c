#include "segment/rss/file_rss.h"

#include "base/bounds.h"
#include "base/hash.h"
#include "base/mem.h"
#include "snapshot/builtin_rows.h"

#include <string.h>

static uint32_t hash_of(enum file_kind kind, const char *name)
{
    return hash_bytes(name, strlen(name)) + kind;
}

static struct file_rss *find(const struct file_list *list, enum file_kind kind, const char *name)
{
    const uint32_t hash = hash_of(kind, name);
    uint32_t id;
    for (size_t step = 0; id_index_next(&list->index, hash, &step, &id);)
        if (list->items[id].kind == kind && strcmp(list->items[id].name, name) == 0)
            return &list->items[id];
    return NULL;
}

struct file_rss *file_list_provide(struct file_list *list, enum file_kind kind, const char *name)
{
    struct file_rss file = {.kind = kind};
    if (!strchr(name, '/') && strcmp(name, builtin_row_name(BUILTIN_OTHER)) != 0) /* or its row would be another's */
        memcpy(file.name, name, strnlen(name, sizeof file.name - 1));
    struct file_rss *known = find(list, kind, file.name);
    if (known)
        return known;
    if (!MEM_RESERVE(list->items, list->capacity, list->count + 1) ||
        !id_index_add(&list->index, hash_of(kind, file.name), (uint32_t)list->count))
        return NULL;
    list->items[list->count] = file;
    return &list->items[list->count++];
}

void file_rss_add_caller(struct file_rss *file, const struct file_caller *caller)
{
    struct file_caller *sum = file->callers;
    while (sum < file->callers + file->caller_count && sum->account != caller->account)
        sum++;
    if (caller->account == 0 || sum == file->callers + FILE_MAX_CALLERS)
        return;
    file->caller_count += sum == file->callers + file->caller_count;
    *sum = (struct file_caller){.account = caller->account,
                                .bytes = bounded(sum->bytes + bounded(caller->bytes)),
                                .mappings = bounded(sum->mappings + bounded(caller->mappings)),
                                .reserved = bounded(sum->reserved + bounded(caller->reserved))};
}

static bool add_as(struct file_list *list, const struct file_rss *file, const char *name)
{
    struct file_rss *sum = file_list_provide(list, file->kind, name);
    if (!sum)
        return false;
    sum->bytes = bounded(sum->bytes + file->bytes);
    sum->peak = larger(larger(sum->peak, file->peak), sum->bytes);
    for (size_t i = 0; i < file->caller_count; i++)
        file_rss_add_caller(sum, &file->callers[i]);
    return true;
}

/* Equal files stand in the list's order, so that the choice among them holds still. */
static bool ranks_before(const struct file_rss *a, const struct file_rss *b)
{
    return a->bytes != b->bytes ? a->bytes > b->bytes : a < b;
}

/* The largest of those that rank after `after`, which may be NULL. */
static struct file_rss *next_largest(const struct file_list *list, enum file_kind kind, const struct file_rss *after)
{
    struct file_rss *largest = NULL;
    for (size_t i = 0; i < list->count; i++) {
        struct file_rss *file = &list->items[i];
        if (file->kind == kind && (!after || ranks_before(after, file)) && (!largest || ranks_before(file, largest)))
            largest = file;
    }
    return largest;
}

static const struct file_rss *first_left_out(const struct file_list *list, enum file_kind kind)
{
    const struct file_rss *file = next_largest(list, kind, NULL);
    for (size_t rank = 0; file && rank < FILE_MAX_NAMED; rank++)
        file = next_largest(list, kind, file);
    return file;
}

bool file_list_add_largest(struct file_list *to, const struct file_list *from)
{
    const struct file_rss *limits[FILE_KIND_COUNT];
    for (enum file_kind kind = 0; kind < FILE_KIND_COUNT; kind++)
        limits[kind] = first_left_out(from, kind);
    for (size_t i = 0; i < from->count; i++) {
        const struct file_rss *file = &from->items[i], *limit = limits[file->kind];
        if (file->bytes > 0 && !add_as(to, file, !limit || ranks_before(file, limit) ? file->name : ""))
            return false;
    }
    return true;
}

bool file_list_copy(struct file_list *to, const struct file_list *from)
{
    file_list_clear(to);
    for (size_t i = 0; i < from->count; i++)
        if (!add_as(to, &from->items[i], from->items[i].name))
            return false;
    return true;
}

void file_list_merge_peaks(struct file_list *into, const struct file_list *from)
{
    for (size_t i = 0; i < from->count; i++) {
        struct file_rss *file = find(into, from->items[i].kind, from->items[i].name);
        if (file)
            file->peak = larger(file->peak, from->items[i].peak);
    }
}

void file_list_shift(struct file_list *list, enum file_kind kind, int64_t change)
{
    for (struct file_rss *file; change != 0 && (file = next_largest(list, kind, NULL)) && file->bytes > 0;) {
        const int64_t share = larger(change, -file->bytes);
        for (struct file_caller *caller = file->callers; caller < file->callers + file->caller_count; caller++)
            caller->bytes = (int64_t)((double)caller->bytes / (double)file->bytes * (double)(file->bytes + share));
        file->bytes += share;
        change -= share;
    }
}

int64_t file_list_sum(const struct file_list *list, enum file_kind kind)
{
    int64_t sum = 0;
    for (size_t i = 0; i < list->count; i++)
        sum = large_sum(sum, list->items[i].kind == kind ? list->items[i].bytes : 0);
    return sum;
}

void file_list_clear(struct file_list *list)
{
    list->count = 0;
    id_index_clear(&list->index);
}

void file_list_free(struct file_list *list)
{
    mem_free(list->items);
    id_index_free(&list->index);
}
