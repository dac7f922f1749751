#include "export/collapsed.h"

#include "attribution/rules.h"
#include "base/mem.h"
#include "snapshot/row_values.h"
#include "wire/layout.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct line {
    struct buffer path; /* with a terminator */
    int64_t value;
};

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

/* It ends with the function that is charged. */
static void write_path(struct buffer *path, struct source *source, const char *tag, const struct function_usage *share)
{
    for (size_t length = 0; *tag; tag += length + (tag[length] == '/')) {
        length = strcspn(tag, "/");
        add_frame(path, tag, length);
    }
    struct frame frames[WIRE_MAX_STACK_DEPTH];
    bool cut = false;
    size_t depth = source_stack(source, share->stack, frames, COUNT_OF(frames), &cut);
    if (depth == 0)
        add_whole_frame(path, share->function);
    else if (share->stackless)
        add_whole_frame(path, "(no stack)");
    if (cut)
        add_whole_frame(path, "(stack cut short)");
    while (depth-- > 0 && !frames[depth].wrapper)
        add_whole_frame(path, frames[depth].function);
    buffer_add(path, "", 1);
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(((const struct line *)a)->path.bytes, ((const struct line *)b)->path.bytes);
}

static void write_lines(struct buffer *out, struct line *lines, size_t count)
{
    qsort(lines, count, sizeof *lines, compare_lines);
    int64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum = value_add(sum, lines[i].value);
        if (i + 1 < count && compare_lines(&lines[i], &lines[i + 1]) == 0)
            continue;
        char value[32];
        snprintf(value, sizeof value, " %" PRId64 "\n", sum);
        buffer_add_text(out, lines[i].path.bytes);
        buffer_add_text(out, value);
        sum = 0;
    }
}

static bool check_request(const struct snapshot *snapshot, const struct collapsed_options *options, struct error *error)
{
    const enum group_id group = options->platform ? GROUP_PLATFORM : GROUP_DEFAULT;
    if (!snapshot_is_tracked(snapshot))
        return error_set(error, "process %d is not tracked, so it has no stacks; start it with 'llmtop run -- PROGRAM'",
                         snapshot->pid);
    if (!snapshot->groups[GROUP_FUNCTIONS].on)
        return error_set(error, "the target's last moment holds no stacks; record for longer, or give the process");
    const struct row *row = options->tag ? snapshot_find(snapshot, group, options->tag) : NULL;
    if (options->tag && (!row || row->kind != ROW_TAG))
        return error_set(error, "there is no %s tag '%s'; see the tags with: llmtop exec TARGET 'stat %s'",
                         options->platform ? "platform" : "heap", options->tag,
                         options->platform ? "llmplatform" : "llmfull");
    for (size_t i = 0; i < snapshot->function_usage_count && options->platform && !options->blocks; i++)
        if (snapshot->function_usages[i].mapping && snapshot->function_usages[i].bytes == UNAVAILABLE)
            return error_set(error, "the mappings' resident bytes were not measured; count the mappings with --blocks");
    return true;
}

bool collapsed_report(struct buffer *out, struct source *source, const struct snapshot *snapshot,
                      const struct collapsed_options *options, bool *sampled, struct error *error)
{
    *sampled = false;
    if (!check_request(snapshot, options, error))
        return false;
    const struct group *tags = &snapshot->groups[options->platform ? GROUP_PLATFORM : GROUP_DEFAULT];
    struct line *lines = mem_new((snapshot->function_usage_count + 1) * sizeof *lines);
    size_t count = 0;
    for (size_t i = 0; i < snapshot->function_usage_count; i++) {
        const struct function_usage *share = &snapshot->function_usages[i];
        const int64_t value = options->blocks ? share->blocks : share->bytes;
        if (share->mapping != options->platform || value <= 0 ||
            (options->tag && !tag_is_under(tags->rows[share->row].name, options->tag)))
            continue;
        *sampled |= share->error > 0;
        lines[count].value = value;
        write_path(&lines[count].path, source, tags->rows[share->row].name, share);
        count++;
    }
    write_lines(out, lines, count);
    while (count > 0)
        buffer_free(&lines[--count].path);
    mem_free(lines);
    return true;
}
