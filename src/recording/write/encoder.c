#include "recording/write/encoder.h"

#include "base/xalloc.h"
#include "recording/write/encoding.h"
#include "snapshot/gap.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static_assert(ROW_TOTAL == 0 && ROW_TAG == 1 && ROW_RESIDENT == 2 && ROW_INFO == 3 && ROW_PART == 4,
              "stored in recordings");
static_assert(PROCESS_LIVE == 0 && PROCESS_EXITED == 1 && PROCESS_DEAD == 2, "stored in recordings");

static void end_section(struct encoder *encoder, enum recording_section type)
{
    put_number(&encoder->record, type);
    put_bytes(&encoder->record, &encoder->section);
}

static int64_t text_number(struct encoder *encoder, const char *text)
{
    return optional_text(&encoder->texts, text) - 1;
}

static void put_clock(struct encoder *encoder, const struct snapshot *snapshot)
{
    int64_t clock[CLOCK_FIELD_COUNT] = {[CLOCK_TIME] = snapshot->time,
                                        [CLOCK_MEASURED] = snapshot->measured,
                                        [CLOCK_FRAMES] = snapshot->frames,
                                        [CLOCK_RESIDENT_ERROR] = snapshot->resident_error};
#define STORE_FLAG(member, bit) clock[CLOCK_FLAGS] |= snapshot->member ? (bit) : 0;
    RECORDING_SNAPSHOT_FLAGS(STORE_FLAG)
    for (size_t field = 0; field < CLOCK_FIELD_COUNT; field++)
        put_number(&encoder->section, recording_difference(clock[field], encoder->clock[field]));
    memcpy(encoder->clock, clock, sizeof clock);
    end_section(encoder, SECTION_CLOCK);
}

static void put_process(struct encoder *encoder, const struct snapshot *snapshot)
{
    struct buffer *section = &encoder->section;
    put_number(section, snapshot->pid);
    put_number(section, snapshot->state);
    put_number(section, snapshot->started);
    put_number(section, text_number(encoder, snapshot->program));
    put_number(section, text_number(encoder, snapshot->allocator));
    put_number(section, text_number(encoder, snapshot->stacks_tag));
    put_size(section, snapshot->loss_count);
    for (size_t i = 0; i < snapshot->loss_count; i++) {
        put_number(section, text_number(encoder, snapshot->losses[i].name));
        put_number(section, snapshot->losses[i].count);
    }
    put_size(section, snapshot->warning_count);
    for (size_t i = 0; i < snapshot->warning_count; i++)
        put_string(section, snapshot->warnings[i]);
    if (snapshot->gaps != 0)
        put_number(section, __builtin_popcount(snapshot->gaps));
    for (enum gap_id id = 0; id < GAP_COUNT; id++)
        if (snapshot->gaps & gap_bit(id))
            put_number(section, text_number(encoder, gap_cause(id)->name));

    if (has_changed(&encoder->process, section))
        end_section(encoder, SECTION_PROCESS);
    else
        buffer_clear(section);
}

/* A damaged segment can repeat a name, which a reader would refuse, so the repeat gets its position as a suffix. */
static size_t number_row(struct encoded_group *group, const char *name, size_t position, int64_t serial)
{
    char other_name[2048];
    size_t number = 0;
    XRESERVE(group->rows, group->row_capacity, group->names.count + 1);
    name_map_number(&group->names, name, &number);
    for (size_t suffix = position; group->rows[number].serial == serial; suffix++) {
        snprintf(other_name, sizeof other_name, "%.2000s (%zu)", name, suffix);
        name_map_number(&group->names, other_name, &number);
    }
    group->rows[number].serial = serial;
    return number;
}

/* Brings `order` up to date, and returns whether it already was. */
static bool number_rows(struct encoded_group *group, const struct group *from, int64_t serial)
{
    XRESERVE(group->order, group->order_capacity, from->count);
    bool same = from->count == group->order_count;
    for (size_t i = 0; i < from->count; i++) {
        const size_t number = number_row(group, from->rows[i].name, i, serial);
        same &= group->order[i] == number;
        group->order[i] = number;
    }
    group->order_count = from->count;
    return same;
}

static size_t run_length(const struct encoded_group *group, size_t start)
{
    size_t length = 1;
    while (start + length < group->order_count && group->order[start + length] == group->order[start] + length)
        length++;
    return length;
}

static void put_order(struct buffer *out, const struct encoded_group *group)
{
    size_t runs = 0;
    for (size_t i = 0; i < group->order_count; i += run_length(group, i))
        runs++;
    put_size(out, runs);
    for (size_t i = 0; i < group->order_count; i += run_length(group, i)) {
        put_size(out, group->order[i]);
        put_size(out, run_length(group, i));
    }
}

/* It stays the same while a row changes by small blocks, and so takes no room then. */
static int64_t untouched_field(const struct row *row)
{
    const int64_t untouched = recording_difference(row->bytes, row->resident);
    return row->resident == UNAVAILABLE ? 0 : recording_sum(untouched, untouched >= 0);
}

static void put_changes(struct encoder *encoder, struct encoded_group *group, const struct group *from)
{
    int64_t previous = 0;
    for (size_t i = 0; i < from->count; i++) {
        const struct row *row = &from->rows[i];
        int64_t fields[FIELD_COUNT] = {[FIELD_PARENT] = row->parent < i ? (int64_t)(i - row->parent) : 0,
                                       [FIELD_SUMMARY] = optional_text(&encoder->texts, row->summary),
                                       [FIELD_UNTOUCHED] = untouched_field(row)};
#define STORE_MEMBER(field, member, absent) fields[field] = recording_difference(row->member, absent);
        RECORDING_ROW_FIELDS(STORE_MEMBER, RECORDING_FIELD_SKIP)
        put_change(&encoder->section, &previous, group->order[i], fields, group->rows[group->order[i]].fields,
                   FIELD_COUNT);
    }
}

static void put_ruled(struct encoder *encoder, enum group_id id, const struct group *from)
{
    for (size_t i = 0; i < from->count; i++) {
        if (!from->rows[i].derived)
            continue;
        if (encoder->section.size == 0)
            put_number(&encoder->section, text_number(encoder, group_name(id)));
        put_size(&encoder->section, encoder->groups[id].order[i]);
    }
    if (encoder->section.size > 0)
        end_section(encoder, SECTION_RULED);
}

static void put_group(struct encoder *encoder, enum group_id id, const struct group *from)
{
    struct encoded_group *group = &encoder->groups[id];
    struct buffer *section = &encoder->section;
    const size_t known = group->names.count;
    const bool same_order = number_rows(group, from, encoder->serial);
    put_number(section, text_number(encoder, group_name(id)));
    put_size(section, group->names.count - known);
    for (size_t number = known; number < group->names.count; number++)
        put_string(section, name_map_name(&group->names, number));
    if (same_order)
        put_number(section, RECORDING_SAME_ORDER);
    else
        put_order(section, group);
    put_changes(encoder, group, from);
    end_section(encoder, SECTION_GROUP);
    put_ruled(encoder, id, from);
}

static void put_usages(struct encoder *encoder, const struct snapshot *snapshot, const struct named_code *code)
{
    if (!code || snapshot->site_usage_count == 0)
        return;
    if (!encoder->of_peaks && code_encoder_put_code(&encoder->code, &encoder->section, &encoder->texts, code))
        end_section(encoder, SECTION_CODE);
    code_encoder_put_usages(&encoder->code, &encoder->section, &encoder->texts, snapshot);
    end_section(encoder, SECTION_USAGES);
}

static void put_new_texts(struct encoder *encoder, struct buffer *out, size_t known)
{
    for (size_t number = known; number < encoder->texts.count; number++)
        put_string(&encoder->section, name_map_name(&encoder->texts, number));
    if (encoder->texts.count > known)
        put_record(out, encoder->of_peaks ? RECORD_PEAK_TEXTS : RECORD_TEXTS, &encoder->section);
}

bool encoder_put_snapshot(struct encoder *encoder, struct buffer *out, const struct snapshot *snapshot,
                          const struct named_code *code)
{
    const size_t known = encoder->texts.count;
    bool fits = true;
    encoder->serial++;
    put_clock(encoder, snapshot);
    put_process(encoder, snapshot);
    for (enum group_id id = 0; id < GROUP_COUNT; id++) {
        if (snapshot->groups[id].on && group_heap_set(id) != GROUP_FUNCTIONS)
            put_group(encoder, id, &snapshot->groups[id]);
        fits &= encoder->groups[id].names.count <= RECORDING_MAX_NAMES;
    }
    put_usages(encoder, snapshot, code);
    for (size_t i = 0; i < snapshot->tables.count; i++) {
        table_encoder_put(&encoder->tables, &encoder->section, &encoder->texts, snapshot->tables.items[i], i);
        end_section(encoder, SECTION_TABLE);
    }
    if (!fits || encoder->record.size > RECORDING_MAX_RECORD)
        return false;

    put_new_texts(encoder, out, known);
    put_record(out, encoder->of_peaks ? RECORD_PEAK : RECORD_SNAPSHOT, &encoder->record);
    return true;
}

void encoder_put_code(struct encoder *encoder, struct buffer *out, const struct named_code *code)
{
    const size_t known = encoder->texts.count;
    if (!code_encoder_put_code(&encoder->code, &encoder->record, &encoder->texts, code))
        return;
    put_new_texts(encoder, out, known);
    put_record(out, RECORD_CODE, &encoder->record);
}

void encoder_put_header(struct buffer *out)
{
    struct recording_header header = {.version = RECORDING_VERSION};
    memcpy(header.magic, RECORDING_MAGIC, sizeof header.magic);
    buffer_add(out, &header, sizeof header);
}

void encoder_put_mark(struct encoder *encoder, struct buffer *out, const struct mark *mark)
{
    put_number(&encoder->record, mark->time);
    put_string(&encoder->record, mark->name);
    put_record(out, RECORD_MARK, &encoder->record);
}

void encoder_list_omissions(struct buffer *content, const struct omissions *omissions)
{
    for (enum omission id = 0; id < OMISSION_COUNT; id++) {
        if (omissions->ceilings[id] == 0)
            continue;
        put_string(content, omission_cause(id)->name);
        put_number(content, omissions->ceilings[id]);
    }
}

void encoder_put_omissions(struct encoder *encoder, struct buffer *out, const struct omissions *omissions)
{
    encoder_list_omissions(&encoder->record, omissions);
    if (encoder->record.size > 0)
        put_record(out, RECORD_OMISSIONS, &encoder->record);
}

void encoder_put_end(struct buffer *out)
{
    put_record(out, RECORD_END, &(struct buffer){0});
}

void encoder_free(struct encoder *encoder)
{
    for (size_t id = 0; id < GROUP_COUNT; id++) {
        name_map_free(&encoder->groups[id].names);
        free(encoder->groups[id].rows);
        free(encoder->groups[id].order);
    }
    code_encoder_free(&encoder->code);
    table_encoder_free(&encoder->tables);
    name_map_free(&encoder->texts);
    buffer_free(&encoder->process);
    buffer_free(&encoder->record);
    buffer_free(&encoder->section);
}
