#include "export/collapsed.h"

#include "base/xalloc.h"
#include "snapshot/row_values.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* flamegraph.pl splits at a semicolon, and takes a number after a space for a second count. */
static void add_frame(struct buffer *path, const char *name, size_t length)
{
    size_t number = length;
    while (number > 0 && strchr("0123456789.", name[number - 1]))
        number--;
    if (path->size > 0)
        buffer_add_text(path, ";");
    for (size_t i = 0; i < length; i++) {
        if (name[i] == ';')
            buffer_add_text(path, "\\x3b");
        else if (name[i] == ' ' && i + 1 == number)
            buffer_add_text(path, "\\x20");
        else
            buffer_add(path, &name[i], 1);
    }
}

static void add_whole_frame(struct buffer *path, const char *name)
{
    add_frame(path, name, strlen(name));
}

/* `path` is room to work in. */
static char *make_path(struct buffer *path, const struct profile *profile, const struct profile_sample *sample)
{
    buffer_clear(path);
    for (const char *part = sample->label; *part;) {
        const size_t length = strcspn(part, "/");
        add_frame(path, part, length);
        part += length + (part[length] == '/');
    }
    if (sample->stackless)
        add_whole_frame(path, "(no stack)");
    for (size_t i = sample->depth; i-- > 0;)
        add_whole_frame(path, profile->frames[sample->stack[i]].function);
    buffer_add(path, "", 1);
    return xcopy_text(path->bytes);
}

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct collapsed_stack *)a)->path, ((const struct collapsed_stack *)b)->path);
}

static void merge_equal_paths(struct collapsed *collapsed)
{
    struct collapsed_stack *stacks = collapsed->stacks;
    qsort(stacks, collapsed->count, sizeof *stacks, by_path);
    size_t kept = 0;
    for (size_t i = 0; i < collapsed->count; i++) {
        if (kept > 0 && by_path(&stacks[kept - 1], &stacks[i]) == 0) {
            stacks[kept - 1].value = value_add(stacks[kept - 1].value, stacks[i].value);
            free(stacks[i].path);
        } else {
            stacks[kept++] = stacks[i];
        }
    }
    collapsed->count = kept;
}

struct collapsed collapsed_make(const struct profile *profile, const char *type_name)
{
    struct collapsed collapsed = {.stacks = xalloc(profile->sample_count, sizeof *collapsed.stacks)};
    struct buffer room = {0};
    for (size_t i = 0; i < profile->sample_count; i++) {
        const struct profile_sample *sample = &profile->samples[i];
        const int64_t value = profile_value(profile, sample, type_name);
        if (value <= 0)
            continue;
        collapsed.sampled |= sample->error > 0;
        collapsed.stacks[collapsed.count++] = (struct collapsed_stack){make_path(&room, profile, sample), value};
    }
    buffer_free(&room);
    merge_equal_paths(&collapsed);
    return collapsed;
}

void collapsed_write(struct buffer *out, const struct collapsed *collapsed)
{
    for (size_t i = 0; i < collapsed->count; i++)
        buffer_format(out, "%s %" PRId64 "\n", collapsed->stacks[i].path, collapsed->stacks[i].value);
}

void collapsed_free(struct collapsed *collapsed)
{
    for (size_t i = 0; i < collapsed->count; i++)
        free(collapsed->stacks[i].path);
    free(collapsed->stacks);
    *collapsed = (struct collapsed){0};
}
