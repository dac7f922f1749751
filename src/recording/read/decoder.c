#include "recording/read/decoder.h"

#include "base/xalloc.h"
#include "recording/read/gap_decoder.h"

#include <stdlib.h>
#include <string.h>

static const char *pool_string(struct decoder *decoder, struct varint_reader *reader)
{
    char text[RECORDING_TEXT_SIZE];
    return string_arena_keep(&decoder->pool, text, get_string(reader, text, sizeof text));
}

static const char *get_text(const struct decoder *decoder, struct varint_reader *reader)
{
    const size_t number = get_below(reader, decoder->texts.count);
    return reader->failed ? "" : decoder->texts.items[number];
}

static bool take_texts(struct decoder *decoder, struct varint_reader *reader)
{
    struct decoded_texts *texts = &decoder->texts;
    while (has_more(reader)) {
        XRESERVE(texts->items, texts->capacity, texts->count + 1);
        texts->items[texts->count++] = pool_string(decoder, reader);
    }
    return !reader->failed;
}

static bool take_clock(struct decoder *decoder, struct varint_reader *reader)
{
    for (size_t field = 0; field < CLOCK_FIELD_COUNT && (field <= CLOCK_FLAGS || has_more(reader)); field++)
        decoder->clock[field] = recording_sum(decoder->clock[field], varint_get(reader));
    return !reader->failed;
}

static const char *keep(struct snapshot *snapshot, const char *text)
{
    return snapshot_text(snapshot, text, strlen(text));
}

static bool take_process(struct decoder *decoder, struct varint_reader *reader)
{
    struct snapshot *snapshot = &decoder->process;
    snapshot_reset(snapshot);
    snapshot->pid = (int32_t)varint_get(reader);
    snapshot->state = (enum process_state)get_below(reader, PROCESS_DEAD + 1);
    snapshot->started = varint_get(reader);
    snapshot->program = keep(snapshot, get_text(decoder, reader));
    snapshot->allocator = keep(snapshot, get_text(decoder, reader));
    snapshot->stacks_tag = keep(snapshot, get_text(decoder, reader));

    /* A later release may have more losses or warnings than a snapshot holds. */
    for (size_t left = get_count(reader); left > 0; left--) {
        const char *name = get_text(decoder, reader);
        const int64_t count = varint_get(reader);
        if (snapshot->loss_count < SNAPSHOT_MAX_LOSSES)
            snapshot->losses[snapshot->loss_count++] = (struct loss){.name = keep(snapshot, name), .count = count};
    }
    for (size_t left = get_count(reader); left > 0; left--) {
        char warning[RECORDING_TEXT_SIZE];
        get_string(reader, warning, sizeof warning);
        if (snapshot->warning_count < SNAPSHOT_MAX_WARNINGS)
            snapshot->warnings[snapshot->warning_count++] = keep(snapshot, warning);
    }
    gap_decoder_take_gaps(reader, &decoder->texts, snapshot);
    return !reader->failed;
}

static bool take_names(struct decoder *decoder, struct decoded_group *group, struct varint_reader *reader)
{
    const size_t count = get_count(reader);
    if (count > RECORDING_MAX_NAMES - group->row_count ||
        !quota_spend(&decoder->quota, count, sizeof *group->rows + sizeof(struct row)))
        return false;
    XRESERVE(group->rows, group->row_capacity, group->row_count + count);
    for (size_t i = 0; i < count; i++) {
        struct decoded_row *row = &group->rows[group->row_count++];
        row->name = pool_string(decoder, reader);
        row->length = strlen(row->name);
        row->named = builtin_row_named((enum group_id)(group - decoder->groups), row->name, row->length);
        if (row->named == BUILTIN_HEAP && group == &decoder->groups[GROUP_DEFAULT])
            decoder->heap_name = group->row_count;
    }
    return !reader->failed;
}

/* There are never more rows than names, so a few bytes cannot stand for a vast snapshot. */
static bool take_order(struct decoded_group *group, struct varint_reader *reader)
{
    const int64_t count = varint_get(reader);
    if (count == RECORDING_SAME_ORDER)
        return true;
    if (count < 0 || (uint64_t)count > group->row_count)
        return false;
    XRESERVE(group->runs, group->run_capacity, (size_t)count);
    group->rows_version = group_new_rows_version();
    size_t rows = 0;
    for (group->run_count = 0; group->run_count < (size_t)count; group->run_count++) {
        struct decoded_run *run = &group->runs[group->run_count];
        run->first = get_below(reader, group->row_count);
        run->length = get_below(reader, group->row_count - run->first + 1);
        rows += run->length;
        if (reader->failed || rows > group->row_count)
            return false;
    }
    return !reader->failed;
}

/* Most of a file's bytes pass through here, so all is inlined and the reader is a copy that can stay in registers. */
__attribute__((flatten)) static bool take_changes(const struct decoder *decoder, struct decoded_group *group,
                                                  struct varint_reader reader)
{
    static const uint8_t next_rows_bytes[] = {2, 2}; /* the commonest change: a step of 1 and a mask of 1, as varints */
    for (size_t number = 0; has_more(&reader);) {
        if (reader.end - reader.at > 2 && memcmp(reader.at, next_rows_bytes, 2) == 0 && number + 1 < group->row_count) {
            int64_t *bytes = &group->rows[++number].fields[FIELD_BYTES];
            reader.at += 2;
            *bytes = recording_sum(*bytes, varint_get(&reader));
            continue;
        }
        number = get_changed(&reader, number, group->row_count);
        if (reader.failed)
            return false;
        int64_t *fields = group->rows[number].fields;
        get_differences(&reader, fields, FIELD_COUNT);
        if ((uint64_t)fields[FIELD_KIND] > ROW_PART || (uint64_t)fields[FIELD_SUMMARY] > decoder->texts.count)
            return false;
    }
    return !reader.failed;
}

/* NULL for a group of a later release. */
static struct decoded_group *get_group(struct decoder *decoder, struct varint_reader *reader)
{
    const char *name = get_text(decoder, reader);
    for (enum group_id id = 0; id < GROUP_COUNT; id++)
        if (strcmp(name, group_name(id)) == 0)
            return &decoder->groups[id];
    return NULL;
}

static bool take_group(struct decoder *decoder, struct varint_reader *reader)
{
    struct decoded_group *group = get_group(decoder, reader);
    if (!group)
        return !reader->failed;
    group->on = true;
    return take_names(decoder, group, reader) && take_order(group, reader) && take_changes(decoder, group, *reader);
}

static bool take_ruled(struct decoder *decoder, struct varint_reader *reader)
{
    struct decoded_group *group = get_group(decoder, reader);
    while (group && has_more(reader)) {
        const size_t number = get_below(reader, group->row_count);
        if (!reader->failed)
            group->rows[number].ruled_in = decoder->snapshot_count;
    }
    return !reader->failed;
}

static bool take_code(struct decoder *decoder, struct varint_reader *reader)
{
    return code_decoder_take_code(&decoder->code, reader, &decoder->texts, &decoder->quota);
}

static bool take_usages(struct decoder *decoder, struct varint_reader *reader)
{
    return code_decoder_take_usages(&decoder->code, reader, &decoder->quota);
}

static bool take_table(struct decoder *decoder, struct varint_reader *reader)
{
    return table_decoder_take(&decoder->tables, reader);
}

static bool is_old(const struct decoder *decoder)
{
    return !(decoder->clock[CLOCK_FLAGS] & CLOCK_FLAG_STALENESS_APPLIED);
}

/* The built-in rows come first. */
static int64_t built_in_bytes(const struct decoded_group *group, enum builtin_row id)
{
    enum { MOST_BUILT_IN = 16 };
    for (size_t i = 0; i < group->row_count && i < MOST_BUILT_IN; i++)
        if (group->rows[i].named == id)
            return group->rows[i].fields[FIELD_BYTES];
    return UNAVAILABLE;
}

int64_t decoder_heap(const struct decoder *decoder)
{
    const struct decoded_group *group = &decoder->groups[GROUP_DEFAULT];
    return decoder->heap_name > 0 ? group->rows[decoder->heap_name - 1].fields[FIELD_BYTES] : UNAVAILABLE;
}

static void note_old_snapshot(struct decoder *decoder)
{
    const struct old_snapshot snapshot = {.time = decoder->clock[CLOCK_TIME],
                                          .measured = decoder->clock[CLOCK_MEASURED],
                                          .heap = decoder_heap(decoder),
                                          .rss = built_in_bytes(&decoder->groups[GROUP_PLATFORM], BUILTIN_TOTAL),
                                          .stale = decoder->clock[CLOCK_FLAGS] & CLOCK_FLAG_STALE};
    stale_rss_add(&decoder->stale_rss, &snapshot);
}

static bool take_snapshot(struct decoder *decoder, struct varint_reader *reader)
{
    static bool (*const takers[])(struct decoder *, struct varint_reader *) = {
        [SECTION_CLOCK] = take_clock, [SECTION_PROCESS] = take_process, [SECTION_GROUP] = take_group,
        [SECTION_CODE] = take_code,   [SECTION_USAGES] = take_usages,   [SECTION_TABLE] = take_table,
        [SECTION_RULED] = take_ruled};

    if (decoder->snapshot_count++ == 0)
        snapshot_reset(&decoder->process);
    for (size_t id = 0; id < GROUP_COUNT; id++)
        decoder->groups[id].on = false;
    decoder->code.site_usage_count = decoder->tables.count = 0;
    while (has_more(reader)) {
        const uint64_t type = (uint64_t)varint_get(reader);
        struct varint_reader section = get_bytes(reader);
        if (type < COUNT_OF(takers) && takers[type] && !takers[type](decoder, &section))
            return false;
    }
    if (is_old(decoder))
        note_old_snapshot(decoder);
    return !reader->failed;
}

bool decoder_take(struct decoder *decoder, uint32_t type, struct varint_reader content)
{
    decoder->quota.file_bytes += (uint64_t)(content.end - content.at);
    if (type == RECORD_TEXTS)
        return take_texts(decoder, &content);
    if (type == RECORD_CODE)
        return take_code(decoder, &content);
    if (type == RECORD_OMISSIONS)
        return gap_decoder_take_omissions(content, &decoder->process);
    return type != RECORD_SNAPSHOT || take_snapshot(decoder, &content);
}

bool decoder_read_mark(struct varint_reader content, struct mark *mark)
{
    mark->time = varint_get(&content);
    get_string(&content, mark->name, sizeof mark->name);
    return !content.failed;
}

/* Adds a group's rows to a snapshot. A row mostly has the parent and the summary of the row before, so both are cached.
 */
struct row_builder {
    const struct decoder *decoder;
    struct snapshot *snapshot;
    enum group_id id;
    struct quota *quota;
    size_t parent, parent_length;
    int64_t summary;
    const char *summary_text;
};

/* Views cut a parent's name off the front of its child's, so a parent that does not fit is left out. */
static uint32_t find_parent(struct row_builder *builder, const struct decoded_row *from)
{
    const struct group *group = &builder->snapshot->groups[builder->id];
    const size_t child = group->count - 1;
    const int64_t rows_back = from->fields[FIELD_PARENT];
    if (rows_back <= 0 || (uint64_t)rows_back > child)
        return NO_PARENT;
    const size_t parent = child - (size_t)rows_back;
    if (parent != builder->parent) {
        builder->parent = parent;
        builder->parent_length = strlen(group->rows[parent].name);
    }
    const size_t length = builder->parent_length;
    const bool fits =
        length < from->length && from->name[length] == '/' && memcmp(from->name, group->rows[parent].name, length) == 0;
    return fits ? (uint32_t)parent : NO_PARENT;
}

static void add_row(struct row_builder *builder, const struct decoded_row *from, const char *name)
{
    const int64_t *fields = from->fields;
    const enum row_kind kind = (enum row_kind)fields[FIELD_KIND];
    struct row *row = snapshot_add_row_as(builder->snapshot, builder->id, name, kind,
                                          builtin_row_of_kind(builder->id, from->named, kind));
#define LOAD_MEMBER(field, member, absent) row->member = (__typeof__(row->member))recording_sum(absent, fields[field]);
    RECORDING_ROW_FIELDS(LOAD_MEMBER, RECORDING_FIELD_SKIP)
    if (fields[FIELD_UNTOUCHED] != 0)
        row->resident = recording_difference(row->bytes, fields[FIELD_UNTOUCHED] - (fields[FIELD_UNTOUCHED] > 0));
    row->parent = find_parent(builder, from);
    row->derived = from->ruled_in == builder->decoder->snapshot_count;
    if (fields[FIELD_SUMMARY] != builder->summary) {
        builder->summary = fields[FIELD_SUMMARY];
        const char *text = quota_text(builder->quota, optional_text(&builder->decoder->texts, builder->summary));
        builder->summary_text = text ? keep(builder->snapshot, text) : NULL;
    }
    row->summary = builder->summary_text;
}

/* Names that lie end to end in the pool, as most do, are copied as one text. */
static void add_run(struct row_builder *builder, const struct decoded_run *run)
{
    const struct decoded_row *rows = builder->decoder->groups[builder->id].rows;
    for (size_t i = run->first, end = i + run->length; i < end;) {
        const char *names = rows[i].name;
        size_t until = i, size = 0;
        while (until < end && rows[until].name == names + size)
            size += rows[until++].length + 1;
        if (!quota_spend(builder->quota, 1, size))
            return;
        const char *copy = snapshot_text(builder->snapshot, names, size - 1);
        for (; i < until; i++)
            add_row(builder, &rows[i], copy + (rows[i].name - names));
    }
}

bool decoder_snapshot(const struct decoder *decoder, const struct stack_table *code, struct snapshot *snapshot)
{
    struct quota quota = decoder->quota;
    snapshot_copy(snapshot, &decoder->process);
    snapshot->time = decoder->clock[CLOCK_TIME];
    snapshot->measured = decoder->clock[CLOCK_MEASURED];
    snapshot->frames = decoder->clock[CLOCK_FRAMES];
#define LOAD_FLAG(member, bit) snapshot->member = decoder->clock[CLOCK_FLAGS] & (bit);
    RECORDING_SNAPSHOT_FLAGS(LOAD_FLAG)
    for (enum group_id id = 0; id < GROUP_COUNT; id++) {
        const struct decoded_group *group = &decoder->groups[id];
        struct row_builder builder = {
            .decoder = decoder, .snapshot = snapshot, .id = id, .quota = &quota, .parent = SIZE_MAX};
        snapshot->groups[id].on = group->on;
        for (size_t run = 0; group->on && run < group->run_count; run++)
            add_run(&builder, &group->runs[run]);
        snapshot->groups[id].rows_version = group->on ? group->rows_version : 0;
    }
    code_decoder_add_usages(&decoder->code, code, &decoder->texts, &quota, snapshot);
    staleness_apply(snapshot, is_old(decoder) ? &decoder->stale_rss.staleness : &(struct staleness){0});
    snapshot->resident_error = decoder->clock[CLOCK_RESIDENT_ERROR];
    table_decoder_add(&decoder->tables, &decoder->texts, &quota, &snapshot->tables);
    return quota_holds(&quota);
}

static void copy_group(struct decoded_group *to, const struct decoded_group *from)
{
    *to = (struct decoded_group){
        .on = from->on, .row_count = from->row_count, .run_count = from->run_count, .rows_version = from->rows_version};
    COPY_ITEMS(to->rows, to->row_capacity, from->rows, from->row_count);
    COPY_ITEMS(to->runs, to->run_capacity, from->runs, from->run_count);
}

void decoder_copy(struct decoder *to, const struct decoder *from)
{
    to->snapshot_count = from->snapshot_count;
    to->heap_name = from->heap_name;
    to->stale_rss = from->stale_rss;
    to->quota = from->quota;
    to->texts.count = from->texts.count;
    memcpy(to->clock, from->clock, sizeof to->clock);
    for (size_t id = 0; id < GROUP_COUNT; id++)
        copy_group(&to->groups[id], &from->groups[id]);
    COPY_ITEMS(to->texts.items, to->texts.capacity, from->texts.items, from->texts.count);
    snapshot_copy(&to->process, &from->process);
    code_decoder_copy(&to->code, &from->code);
    table_decoder_copy(&to->tables, &from->tables);
}

size_t decoder_size(const struct decoder *decoder)
{
    const struct stack_table *code = &decoder->code.builder.code;
    size_t size = sizeof *decoder + decoder->texts.count * sizeof *decoder->texts.items +
                  decoder->code.most_usages * sizeof *decoder->code.site_usages +
                  code->module_count * RECORDING_TEXT_SIZE + code->site_count * sizeof *code->sites +
                  code->stack_count * sizeof *code->stacks + code->frame_count * sizeof *code->frames;
    for (const struct decoded_group *group = decoder->groups; group < decoder->groups + GROUP_COUNT; group++)
        size += group->row_count * sizeof *group->rows + group->run_count * sizeof *group->runs;
    return size + table_decoder_size(&decoder->tables);
}

void decoder_free(struct decoder *decoder)
{
    for (size_t id = 0; id < GROUP_COUNT; id++) {
        free(decoder->groups[id].rows);
        free(decoder->groups[id].runs);
    }
    code_decoder_free(&decoder->code);
    table_decoder_free(&decoder->tables);
    string_arena_free(decoder->pool);
    free((void *)decoder->texts.items);
    snapshot_free(&decoder->process);
}
