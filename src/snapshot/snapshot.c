#include "snapshot/snapshot.h"

#include "base/hash.h"
#include "base/mem.h"
#include "base/string_arena.h"
#include "snapshot/shared_names.h"
#include "wire/layout.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char *const group_names[] = {"default",       "summary",         "platform",
                                          "overhead",      WIRE_SET_NAMES,    "PlatformThreads",
                                          "PlatformSizes", "PlatformModules", "PlatformFunctions"};
static_assert(COUNT_OF(group_names) == GROUP_COUNT, "a group for each set");

void snapshot_reset(struct snapshot *snapshot)
{
    struct snapshot empty = {.program = "",
                             .allocator = "",
                             .measured = UNAVAILABLE,
                             .text = snapshot->text,
                             .stacks_tag = "",
                             .tables = snapshot->tables,
                             .site_usages = snapshot->site_usages,
                             .site_usage_capacity = snapshot->site_usage_capacity,
                             .function_usages = snapshot->function_usages,
                             .function_usage_capacity = snapshot->function_usage_capacity};
    for (size_t id = 0; id < GROUP_COUNT; id++) {
        shared_names_release(snapshot->groups[id].shared_names);
        empty.groups[id] = (struct group){.name = group_names[id],
                                          .on = id < GROUP_FIRST_SET,
                                          .rows = snapshot->groups[id].rows,
                                          .capacity = snapshot->groups[id].capacity};
    }
    tables_reset(&empty.tables);
    string_arena_clear(empty.text);
    *snapshot = empty;
}

void snapshot_free(struct snapshot *snapshot)
{
    for (size_t id = 0; id < GROUP_COUNT; id++) {
        shared_names_release(snapshot->groups[id].shared_names);
        mem_free(snapshot->groups[id].rows);
    }
    mem_free(snapshot->site_usages);
    mem_free(snapshot->function_usages);
    tables_free(&snapshot->tables);
    string_arena_free(snapshot->text);
    *snapshot = (struct snapshot){0};
}

const char *snapshot_text(struct snapshot *snapshot, const char *text, size_t length)
{
    const char *copy = string_arena_keep(&snapshot->text, text, length);
    snapshot->out_of_memory |= !copy;
    return copy ? copy : "";
}

bool snapshot_grow_group(struct snapshot *snapshot, struct group *group)
{
    const bool grown = MEM_RESERVE(group->rows, group->capacity, group->count + 1);
    snapshot->out_of_memory |= !grown;
    return grown;
}

struct row *snapshot_add_row(struct snapshot *snapshot, enum group_id group, const char *name, enum row_kind kind)
{
    return snapshot_add_row_as(snapshot, group, name, kind, builtin_row_find(group, name, kind));
}

struct row *snapshot_add_builtin(struct snapshot *snapshot, enum group_id group, enum builtin_row id)
{
    return snapshot_add_row_as(snapshot, group, builtin_row_name(id), builtin_row_kind(id), id);
}

void snapshot_add_site_usage(struct snapshot *snapshot, const struct site_usage *usage)
{
    if (MEM_RESERVE(snapshot->site_usages, snapshot->site_usage_capacity, snapshot->site_usage_count + 1))
        snapshot->site_usages[snapshot->site_usage_count++] = *usage;
    else
        snapshot->out_of_memory = true;
}

void snapshot_add_function_usage(struct snapshot *snapshot, const struct function_usage *usage)
{
    if (MEM_RESERVE(snapshot->function_usages, snapshot->function_usage_capacity, snapshot->function_usage_count + 1))
        snapshot->function_usages[snapshot->function_usage_count++] = *usage;
    else
        snapshot->out_of_memory = true;
}

static const char *keep(struct snapshot *snapshot, const char *text)
{
    return text ? snapshot_text(snapshot, text, strlen(text)) : NULL;
}

static void copy_group(struct snapshot *to, enum group_id id, const struct group *from)
{
    struct group *group = &to->groups[id];
    group->on = from->on;
    if (from->count == 0)
        return;
    if (!MEM_RESERVE(group->rows, group->capacity, from->count)) {
        to->out_of_memory = true;
        return;
    }
    group->count = from->count;
    memcpy(group->rows, from->rows, from->count * sizeof *from->rows);
    if (from->shared_names && from->rows_version != 0) {
        group->shared_names = shared_names_share(from->shared_names);
        group->rows_version = from->rows_version;
        return;
    }
    for (struct row *row = group->rows; row < group->rows + group->count; row++) {
        row->name = keep(to, row->name);
        row->summary = keep(to, row->summary);
        row->caller = keep(to, row->caller);
    }
}

/* A million usages may point to a few texts, which should be copied about once each. */
enum { COPY_SLOTS = 256 };

struct text_copy {
    const char *original, *copy;
};

static const char *keep_once(struct snapshot *snapshot, struct text_copy copies[COPY_SLOTS], const char *text)
{
    struct text_copy *slot = &copies[hash_word((uintptr_t)text) % COPY_SLOTS];
    if (slot->original != text)
        *slot = (struct text_copy){text, keep(snapshot, text)};
    return slot->copy;
}

static void copy_usages(struct snapshot *to, const struct snapshot *from)
{
    struct text_copy copies[COPY_SLOTS] = {0};
    to->stacks_tag = keep(to, from->stacks_tag);
    for (size_t i = 0; i < from->site_usage_count; i++) {
        struct site_usage usage = from->site_usages[i];
        usage.thread = keep_once(to, copies, usage.thread);
        snapshot_add_site_usage(to, &usage);
    }
    for (size_t i = 0; i < from->function_usage_count; i++) {
        struct function_usage usage = from->function_usages[i];
        usage.module = keep_once(to, copies, usage.module);
        usage.function = keep_once(to, copies, usage.function);
        usage.caller = keep_once(to, copies, usage.caller);
        snapshot_add_function_usage(to, &usage);
    }
}

bool snapshot_copy(struct snapshot *to, const struct snapshot *from)
{
    snapshot_reset(to);
    struct snapshot copy = *from;
    memcpy(copy.groups, to->groups, sizeof copy.groups);
    copy.site_usages = to->site_usages;
    copy.site_usage_capacity = to->site_usage_capacity;
    copy.function_usages = to->function_usages;
    copy.function_usage_capacity = to->function_usage_capacity;
    copy.site_usage_count = copy.function_usage_count = 0;
    copy.tables = to->tables;
    copy.text = to->text;
    *to = copy;

    copy_usages(to, from);
    tables_copy(&to->tables, &from->tables);
    to->program = keep(to, from->program);
    to->allocator = keep(to, from->allocator);
    for (enum group_id id = 0; id < GROUP_COUNT; id++)
        copy_group(to, id, &from->groups[id]);
    for (size_t i = 0; i < from->loss_count; i++)
        to->losses[i].name = keep(to, from->losses[i].name);
    for (size_t i = 0; i < from->warning_count; i++)
        to->warnings[i] = keep(to, from->warnings[i]);
    return !to->out_of_memory;
}

void snapshot_warn(struct snapshot *snapshot, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (snapshot->warning_count < SNAPSHOT_MAX_WARNINGS)
        snapshot->warnings[snapshot->warning_count++] = keep(snapshot, text);
}

bool snapshot_has_warning(const struct snapshot *snapshot, const char *text)
{
    for (size_t i = 0; i < snapshot->warning_count; i++)
        if (strcmp(snapshot->warnings[i], text) == 0)
            return true;
    return false;
}

const struct row *snapshot_builtin(const struct snapshot *snapshot, enum group_id group, enum builtin_row id)
{
    const struct group *searched = &snapshot->groups[group];
    for (size_t i = 0; i < searched->count; i++)
        if (searched->rows[i].builtin == id)
            return &searched->rows[i];
    return NULL;
}

int64_t snapshot_builtin_bytes(const struct snapshot *snapshot, enum group_id group, enum builtin_row id)
{
    const struct row *row = snapshot_builtin(snapshot, group, id);
    return row ? row->bytes : UNAVAILABLE;
}

bool snapshot_is_android(const struct snapshot *snapshot)
{
    const struct group *heap = &snapshot->groups[GROUP_DEFAULT];
    for (size_t i = 0; i < heap->count; i++)
        if (builtin_row_is_android(heap->rows[i].builtin))
            return true;
    return snapshot->allocator && strcmp(snapshot->allocator, "bionic") == 0;
}

const struct row *snapshot_find(const struct snapshot *snapshot, enum group_id group, const char *name)
{
    const struct group *searched = &snapshot->groups[group];
    for (size_t i = 0; i < searched->count; i++)
        if (strcmp(searched->rows[i].name, name) == 0)
            return &searched->rows[i];
    return NULL;
}

int64_t snapshot_bytes(const struct snapshot *snapshot, enum group_id group, const char *name)
{
    const struct row *row = snapshot_find(snapshot, group, name);
    return row ? row->bytes : UNAVAILABLE;
}

uint64_t group_new_rows_version(void)
{
    static _Atomic uint64_t latest = 0;
    return ++latest;
}

const char *group_name(enum group_id group)
{
    return group_names[group];
}

enum group_id group_heap_set(enum group_id set)
{
    return set < GROUP_FIRST_PLATFORM_SET ? set : set - GROUP_FIRST_PLATFORM_SET + GROUP_THREADS;
}

const char *row_kind_name(enum row_kind kind)
{
    static const char *const names[] = {[ROW_TOTAL] = "total",
                                        [ROW_TAG] = "tag",
                                        [ROW_RESIDENT] = "resident",
                                        [ROW_INFO] = "info",
                                        [ROW_PART] = "part"};
    return names[kind];
}

const char *process_state_name(enum process_state state)
{
    static const char *const names[] = {[PROCESS_LIVE] = "live", [PROCESS_EXITED] = "exited", [PROCESS_DEAD] = "dead"};
    return names[state];
}

bool group_find_set(const char *name, size_t length, enum group_id *set)
{
    for (enum group_id id = GROUP_FIRST_SET; id < GROUP_FIRST_PLATFORM_SET; id++) {
        if (strlen(group_names[id]) == length && strncasecmp(group_names[id], name, length) == 0) {
            *set = id;
            return true;
        }
    }
    return false;
}
