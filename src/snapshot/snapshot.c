#include "snapshot/snapshot.h"

#include "base/mem.h"
#include "base/string_arena.h"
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
                             .sheets = snapshot->sheets,
                             .charges = snapshot->charges,
                             .charge_capacity = snapshot->charge_capacity,
                             .shares = snapshot->shares,
                             .share_capacity = snapshot->share_capacity};
    for (size_t id = 0; id < GROUP_COUNT; id++)
        empty.groups[id] = (struct group){.name = group_names[id],
                                          .on = id < GROUP_FIRST_SET,
                                          .rows = snapshot->groups[id].rows,
                                          .capacity = snapshot->groups[id].capacity};
    sheets_reset(&empty.sheets);
    text_blocks_clear(empty.text);
    *snapshot = empty;
}

void snapshot_free(struct snapshot *snapshot)
{
    for (size_t id = 0; id < GROUP_COUNT; id++)
        mem_free(snapshot->groups[id].rows);
    mem_free(snapshot->charges);
    mem_free(snapshot->shares);
    sheets_free(&snapshot->sheets);
    text_blocks_free(snapshot->text);
    *snapshot = (struct snapshot){0};
}

const char *snapshot_text(struct snapshot *snapshot, const char *text, size_t length)
{
    const char *copy = text_blocks_keep(&snapshot->text, text, length);
    snapshot->out_of_memory |= !copy;
    return copy ? copy : "";
}

bool snapshot_grow_group(struct snapshot *snapshot, struct group *group)
{
    const bool grown = MEM_RESERVE(group->rows, group->capacity, group->count + 1);
    snapshot->out_of_memory |= !grown;
    return grown;
}

void snapshot_add_charge(struct snapshot *snapshot, const struct charge *charge)
{
    if (MEM_RESERVE(snapshot->charges, snapshot->charge_capacity, snapshot->charge_count + 1))
        snapshot->charges[snapshot->charge_count++] = *charge;
    else
        snapshot->out_of_memory = true;
}

void snapshot_add_share(struct snapshot *snapshot, const struct share *share)
{
    if (MEM_RESERVE(snapshot->shares, snapshot->share_capacity, snapshot->share_count + 1))
        snapshot->shares[snapshot->share_count++] = *share;
    else
        snapshot->out_of_memory = true;
}

static const char *keep(struct snapshot *snapshot, const char *text)
{
    return text ? snapshot_text(snapshot, text, strlen(text)) : NULL;
}

static void copy_group(struct snapshot *to, enum group_id id, const struct group *from)
{
    to->groups[id].on = from->on;
    for (size_t i = 0; i < from->count; i++) {
        struct row *row = snapshot_add_row(to, id, "", ROW_INFO);
        if (!row)
            return;
        *row = from->rows[i];
        row->name = keep(to, row->name);
        row->summary = keep(to, row->summary);
    }
}

static void copy_origins(struct snapshot *to, const struct snapshot *from)
{
    to->stacks_tag = keep(to, from->stacks_tag);
    for (size_t i = 0; i < from->charge_count; i++) {
        struct charge charge = from->charges[i];
        charge.thread = keep(to, charge.thread);
        snapshot_add_charge(to, &charge);
    }
    for (size_t i = 0; i < from->share_count; i++) {
        struct share share = from->shares[i];
        share.module = keep(to, share.module);
        share.function = keep(to, share.function);
        snapshot_add_share(to, &share);
    }
}

bool snapshot_copy(struct snapshot *to, const struct snapshot *from)
{
    snapshot_reset(to);
    struct snapshot copy = *from;
    memcpy(copy.groups, to->groups, sizeof copy.groups);
    copy.charges = to->charges;
    copy.charge_capacity = to->charge_capacity;
    copy.shares = to->shares;
    copy.share_capacity = to->share_capacity;
    copy.charge_count = copy.share_count = 0;
    copy.sheets = to->sheets;
    copy.text = to->text;
    *to = copy;

    copy_origins(to, from);
    to->out_of_memory |= !sheets_copy(&to->sheets, &from->sheets);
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

uint64_t group_new_lineup(void)
{
    static _Atomic uint64_t latest = 0;
    return ++latest;
}

const char *group_name(enum group_id group)
{
    return group_names[group];
}

enum group_id group_heap_twin(enum group_id set)
{
    return set < GROUP_FIRST_PLATFORM_SET ? set : set - GROUP_FIRST_PLATFORM_SET + GROUP_THREADS;
}

const char *row_kind_name(enum row_kind kind)
{
    static const char *const names[] = {
        [ROW_TOTAL] = "total", [ROW_TAG] = "tag", [ROW_RESIDENT] = "resident", [ROW_INFO] = "info"};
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
