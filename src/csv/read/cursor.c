#include "csv/read/cursor.h"

#include "base/xalloc.h"
#include "snapshot/row_values.h"

#include <string.h>

/* A node's values at the cursor's position. */
struct node_state {
    uint64_t rows_version; /* the rest holds if this is the cursor's */
    bool given;            /* by the file; otherwise it is the sum of its parts */
    bool is_part;          /* of such a sum */
    uint32_t row;
    int64_t bytes, peak, blocks;
    int64_t part_bytes, part_blocks;
    size_t name; /* its offset in the cursor's names */
};

/* The list of shown nodes is rebuilt, under a new rows version, only when it may have changed. */
struct csv_cursor {
    const struct csv_capture *capture;
    struct csv_checkpoint *checkpoint;
    uint64_t rows_version; /* as in struct group; 0 before the first step */
    struct node_state *states;
    uint32_t *shown; /* nodes, each after its parent and its summary group */
    size_t shown_count;
    char *names; /* of the shown nodes, end to end, for a snapshot to copy at once */
    size_t names_size;
    size_t widths[GROUP_COUNT]; /* of each member's latest record: its entries plus one, or 0 for none */
};

size_t csv_checkpoint_size(const struct csv_capture *capture)
{
    return sizeof(struct csv_checkpoint) + (capture->index.count + capture->value_count) * sizeof(int64_t);
}

struct csv_cursor *csv_cursor_new(const struct csv_capture *capture)
{
    const size_t count = capture->index.count;
    size_t names_size = 0;
    for (size_t i = 0; i < count; i++)
        names_size += capture->index.nodes[i].length + 1;
    struct csv_cursor *cursor = xalloc(1, sizeof *cursor);
    *cursor = (struct csv_cursor){.capture = capture,
                                  .checkpoint = xalloc(1, csv_checkpoint_size(capture)),
                                  .states = xalloc(count + 1, sizeof *cursor->states),
                                  .shown = xalloc(count + 1, sizeof *cursor->shown),
                                  .names = xalloc(names_size + 1, 1)};
    for (size_t i = 0; i < count; i++)
        cursor->checkpoint->values[i] = UNAVAILABLE;
    while (cursor->checkpoint->position < capture->first_position)
        csv_cursor_step(cursor);
    return cursor;
}

void csv_cursor_free(struct csv_cursor *cursor)
{
    if (!cursor)
        return;
    mem_free(cursor->checkpoint);
    mem_free(cursor->states);
    mem_free(cursor->shown);
    mem_free(cursor->names);
    mem_free(cursor);
}

const struct csv_checkpoint *csv_cursor_checkpoint(const struct csv_cursor *cursor)
{
    return cursor->checkpoint;
}

void csv_cursor_jump(struct csv_cursor *cursor, const struct csv_checkpoint *checkpoint)
{
    memcpy(cursor->checkpoint, checkpoint, csv_checkpoint_size(cursor->capture));
}

__attribute__((noinline)) static struct node_state *add_shown(struct csv_cursor *cursor, uint32_t id);

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than a name has slashes */
static inline struct node_state *state_of(struct csv_cursor *cursor, uint32_t id)
{
    return cursor->states[id].rows_version == cursor->rows_version ? &cursor->states[id] : add_shown(cursor, id);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static struct node_state *add_shown(struct csv_cursor *cursor, uint32_t id)
{
    struct node_state *state = &cursor->states[id];
    const struct row_index *index = &cursor->capture->index;
    const struct csv_node *node = &index->nodes[id];
    if (node->parent != NO_NODE)
        state_of(cursor, node->parent);
    else if (node->summary != NO_NODE)
        state_of(cursor, index->heap);
    if (node->summary != NO_NODE)
        state_of(cursor, node->summary);
    *state = (struct node_state){.rows_version = cursor->rows_version, .peak = UNAVAILABLE, .name = cursor->names_size};
    memcpy(cursor->names + cursor->names_size, node->name, node->length + 1);
    cursor->names_size += node->length + 1;
    cursor->shown[cursor->shown_count++] = id;
    return state;
}

static inline void set_values(struct csv_cursor *cursor, uint32_t id, int64_t bytes, int64_t peak, int64_t blocks)
{
    if (id == NO_NODE)
        return;
    struct node_state *state = state_of(cursor, id);
    state->given = true;
    state->bytes = bytes;
    state->peak = peak;
    state->blocks = blocks;
}

/* The member's record for the next snapshot, or NULL. */
static const struct csv_record *next_record(const struct csv_cursor *cursor, size_t index)
{
    const struct csv_member *member = &cursor->capture->members[index];
    const size_t next = cursor->checkpoint->records[index];
    const bool has_row =
        next < member->packed->record_count && csv_member_position(member, next) == cursor->checkpoint->position;
    return has_row ? &member->packed->records[next] : NULL;
}

/* In the engine's format, records of the same widths show the same nodes in the same order. */
static bool keeps_rows_version(struct csv_cursor *cursor)
{
    bool same = cursor->rows_version > 0;
    for (size_t i = 0; i < cursor->capture->member_count; i++) {
        const struct csv_record *record = next_record(cursor, i);
        const size_t width = record ? record->count + 1 : 0;
        same &= width == cursor->widths[i] && !cursor->capture->members[i].packed->is_long;
        cursor->widths[i] = width;
    }
    return same;
}

static int64_t *values_of(const struct csv_cursor *cursor, const struct csv_member *member)
{
    return cursor->checkpoint->values + cursor->capture->index.count + member->first_value;
}

/* A tag is zero until it has a cell. Where the file has no row, a set is off and other groups are unavailable. */
static void read_member(struct csv_cursor *cursor, size_t index)
{
    const struct csv_capture *capture = cursor->capture;
    const struct csv_member *member = &capture->members[index];
    const struct packed_file *packed = member->packed;
    const struct csv_record *next = next_record(cursor, index);
    const bool has_row = next != NULL;
    const struct csv_record record = has_row ? *next : (struct csv_record){0};
    cursor->checkpoint->records[index] += has_row;

    int64_t *values = values_of(cursor, member);
    struct varint_reader entries = packed_file_entries(packed, &record);
    for (size_t i = 0; i < record.count; i++) {
        const size_t series = packed->is_long ? (size_t)varint_get(&entries) : i;
        int64_t *fields = values + series * CSV_FIELD_COUNT;
        const int64_t bytes = csv_take_change(&entries, &fields[CSV_BYTES]);
        const int64_t peak = packed->is_long ? csv_take_change(&entries, &fields[CSV_PEAK]) : UNAVAILABLE;
        const int64_t blocks = packed->is_long ? csv_take_change(&entries, &fields[CSV_BLOCKS]) : UNAVAILABLE;
        set_values(cursor, member->nodes[series], bytes, peak, blocks);
    }
    if (!member->is_filled_in || (!has_row && packed->group >= GROUP_FIRST_SET))
        return;
    for (size_t i = record.count; i < packed->series_count; i++) {
        const uint32_t id = member->nodes[i];
        const bool is_zero = has_row && id != NO_NODE && capture->index.nodes[id].kind != ROW_TOTAL;
        set_values(cursor, id, is_zero ? 0 : UNAVAILABLE, UNAVAILABLE, UNAVAILABLE);
    }
}

/* As read_member, for when the rows stay the same and only their bytes change. */
static void read_bytes(struct csv_cursor *cursor, size_t index)
{
    const struct csv_record *record = next_record(cursor, index);
    if (!record)
        return;
    cursor->checkpoint->records[index]++;
    const struct csv_member *member = &cursor->capture->members[index];
    struct node_state *states = cursor->states;
    int64_t *fields = values_of(cursor, member);
    struct varint_reader entries = packed_file_entries(member->packed, record);
    for (const uint32_t *id = member->nodes, *end = id + record->count; id < end; id++, fields += CSV_FIELD_COUNT) {
        const int64_t bytes = csv_take_change(&entries, &fields[CSV_BYTES]);
        if (*id != NO_NODE)
            states[*id].bytes = bytes;
    }
}

static uint32_t parents_summary(const struct row_index *index, const struct csv_node *node)
{
    return node->parent == NO_NODE ? NO_NODE : index->nodes[node->parent].summary;
}

static void read_new_rows_version(struct csv_cursor *cursor)
{
    const struct row_index *index = &cursor->capture->index;
    cursor->rows_version = group_new_rows_version();
    cursor->shown_count = cursor->names_size = 0;
    for (size_t i = 0; i < cursor->capture->member_count; i++)
        read_member(cursor, i);
    for (size_t i = 0; i < cursor->shown_count; i++) {
        const struct csv_node *node = &index->nodes[cursor->shown[i]];
        cursor->states[cursor->shown[i]].is_part = node->summary != parents_summary(index, node) ||
                                                   (node->parent != NO_NODE && !cursor->states[node->parent].given);
    }
}

/* The peak in the file, or else the highest value so far. */
static int64_t peak_of(const struct csv_cursor *cursor, uint32_t id)
{
    const struct csv_capture *capture = cursor->capture;
    const struct node_state *state = &cursor->states[id];
    const bool sampled = state->peak == UNAVAILABLE && !capture->index.nodes[id].has_no_peak &&
                         (capture->peaks_sampled || state->bytes != UNAVAILABLE);
    return sampled ? cursor->checkpoint->values[id] : state->peak;
}

static void add_part(struct node_state *whole, int64_t bytes, int64_t blocks)
{
    whole->part_bytes = value_add(whole->part_bytes, bytes);
    whole->part_blocks = value_add(whole->part_blocks, blocks);
}

/* A tag leaves its parent's summary group where it has another. */
static void add_to_wholes(struct csv_cursor *cursor, uint32_t id)
{
    const struct row_index *index = &cursor->capture->index;
    const struct csv_node *node = &index->nodes[id];
    struct node_state *states = cursor->states;
    const int64_t bytes = states[id].bytes, blocks = states[id].blocks;
    add_part(&states[node->parent != NO_NODE ? node->parent : index->heap], bytes, blocks);
    const uint32_t left = parents_summary(index, node);
    if (node->summary == left)
        return;
    add_part(&states[node->summary], bytes, blocks);
    if (left != NO_NODE)
        add_part(&states[left], value_subtract(0, bytes), value_subtract(0, blocks));
    else if (!index->dialect.from_engine) /* the group is this very tag */
        states[node->summary].peak = peak_of(cursor, id);
}

/* Going backwards, all of a node's parts are summed before the node. */
static void sum_parts(struct csv_cursor *cursor)
{
    struct node_state *states = cursor->states;
    int64_t *highest = cursor->checkpoint->values;
    for (const uint32_t *first = cursor->shown, *at = first + cursor->shown_count; at > first;) {
        const uint32_t id = *--at;
        struct node_state *state = &states[id];
        if (!state->given) {
            state->bytes = state->part_bytes;
            state->blocks = state->part_blocks;
            state->part_bytes = state->part_blocks = 0;
        }
        highest[id] = larger(highest[id], larger(state->bytes, state->peak));
        if (state->is_part)
            add_to_wholes(cursor, id);
    }
}

__attribute__((flatten)) void csv_cursor_step(struct csv_cursor *cursor)
{
    if (keeps_rows_version(cursor))
        for (size_t i = 0; i < cursor->capture->member_count; i++)
            read_bytes(cursor, i);
    else
        read_new_rows_version(cursor);
    sum_parts(cursor);
    cursor->checkpoint->position++;
}

/* LLMOverhead is the total of its own group too, and Summary has all of Default but the tags. */
static void add_copy(struct snapshot *snapshot, const struct row *row, bool is_overhead)
{
    struct row *copy =
        snapshot_add_row_as(snapshot, is_overhead ? GROUP_OVERHEAD : GROUP_SUMMARY, "", row->kind, BUILTIN_NONE);
    *copy = *row;
    if (is_overhead) {
        copy->name = builtin_row_name(BUILTIN_TOTAL);
        copy->builtin = BUILTIN_TOTAL;
        copy->kind = ROW_TOTAL;
    }
}

static void show_node(struct csv_cursor *cursor, uint32_t id, const char *names, struct snapshot *snapshot)
{
    const struct csv_node *node = &cursor->capture->index.nodes[id];
    struct node_state *states = cursor->states, *state = &states[id];
    const int64_t peak = peak_of(cursor, id);
    state->row = (uint32_t)snapshot->groups[node->group].count;
    snapshot->groups[node->group].on = true;
    struct row *row = snapshot_add_row_as(snapshot, node->group, names + state->name, node->kind, node->builtin);
    row->bytes = state->bytes;
    row->peak = peak;
    row->blocks = state->blocks;
    row->derived = node->derived;
    row->parent = node->parent == NO_NODE ? NO_PARENT : states[node->parent].row;
    row->summary = node->summary == NO_NODE ? NULL : names + states[node->summary].name;
    if (node->summary != NO_NODE)
        return;
    if ((node->kind == ROW_TOTAL || node->kind == ROW_RESIDENT) && row->bytes != UNAVAILABLE)
        snapshot->measured = snapshot->time;
    const bool is_overhead = id == cursor->capture->index.overhead;
    if (is_overhead || node->group == GROUP_DEFAULT)
        add_copy(snapshot, row, is_overhead);
}

void csv_cursor_show(struct csv_cursor *cursor, struct snapshot *snapshot)
{
    const struct csv_capture *capture = cursor->capture;
    snapshot_reset(snapshot);
    snapshot->pid = capture->pid;
    snapshot->program = "capture";
    snapshot->state = cursor->checkpoint->position == capture->end_position ? PROCESS_EXITED : PROCESS_LIVE;
    snapshot->started = capture->start;
    snapshot->time = csv_capture_time(capture, cursor->checkpoint->position - 1);
    snapshot->frames = UNAVAILABLE;
    snapshot->peaks_sampled = capture->peaks_sampled;
    snapshot->gaps = capture->gaps;
    snapshot->omissions = capture->omissions;
    snapshot->from_csv = true;
    snapshot->times_assumed = !capture->timed && capture->interval == 0;
    const char *names = snapshot_text(snapshot, cursor->names, cursor->names_size);
    for (const uint32_t *id = cursor->shown, *end = id + cursor->shown_count; id < end; id++)
        show_node(cursor, *id, names, snapshot);
    for (enum group_id id = 0; id < GROUP_COUNT; id++)
        snapshot->groups[id].rows_version = cursor->rows_version;
}
