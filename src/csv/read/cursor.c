#include "csv/read/cursor.h"

#include "base/mem.h"
#include "segment/section_cache.h"

#include <string.h>

/* A node in the moment at hand. */
struct standing {
    uint64_t lineup; /* the rest holds if this is the player's */
    bool given;      /* by the file; otherwise it is the sum of its parts */
    bool is_part;    /* of such a sum */
    uint32_t row;
    int64_t bytes, peak, blocks;
    int64_t part_bytes, part_blocks;
    size_t name; /* its place in the player's names */
};

/* A lineup is the nodes that a moment shows, in their order. It is worked out again only when it may have changed. */
struct csv_player {
    const struct csv_book *book;
    struct csv_place *place;
    uint64_t lineup; /* as in struct group; 0 before the first step */
    struct standing *standings;
    uint32_t *shown; /* nodes, each after its parent and its summary group */
    size_t shown_count;
    char *names; /* theirs, end to end, for a snapshot to copy as one text */
    size_t names_size;
    size_t widths[GROUP_COUNT]; /* of each page in the latest step: its record's entries plus one, or 0 for no record */
};

size_t csv_place_size(const struct csv_book *book)
{
    return sizeof(struct csv_place) + (book->outline.count + book->value_count) * sizeof(int64_t);
}

struct csv_player *csv_player_new(const struct csv_book *book)
{
    const size_t count = book->outline.count;
    size_t names_size = 0;
    for (size_t i = 0; i < count; i++)
        names_size += book->outline.nodes[i].length + 1;
    struct csv_player *player = mem_new(sizeof *player);
    if (!player)
        return NULL;
    *player = (struct csv_player){.book = book,
                                  .place = mem_new(csv_place_size(book)),
                                  .standings = mem_new((count + 1) * sizeof *player->standings),
                                  .shown = mem_new((count + 1) * sizeof *player->shown),
                                  .names = mem_new(names_size + 1)};
    if (!player->place || !player->standings || !player->shown || !player->names) {
        csv_player_free(player);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        player->place->figures[i] = UNAVAILABLE;
    while (player->place->moment < book->first_moment)
        csv_player_step(player);
    return player;
}

void csv_player_free(struct csv_player *player)
{
    if (!player)
        return;
    mem_free(player->place);
    mem_free(player->standings);
    mem_free(player->shown);
    mem_free(player->names);
    mem_free(player);
}

const struct csv_place *csv_player_place(const struct csv_player *player)
{
    return player->place;
}

void csv_player_jump(struct csv_player *player, const struct csv_place *place)
{
    memcpy(player->place, place, csv_place_size(player->book));
}

static int64_t plus(int64_t a, int64_t b)
{
    int64_t sum;
    return a == UNAVAILABLE || b == UNAVAILABLE || __builtin_add_overflow(a, b, &sum) ? UNAVAILABLE : sum;
}

static int64_t minus(int64_t a, int64_t b)
{
    return b == UNAVAILABLE ? UNAVAILABLE : plus(a, -b);
}

__attribute__((noinline)) static struct standing *enter(struct csv_player *player, uint32_t id);

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than a name has slashes */
static inline struct standing *reach(struct csv_player *player, uint32_t id)
{
    return player->standings[id].lineup == player->lineup ? &player->standings[id] : enter(player, id);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static struct standing *enter(struct csv_player *player, uint32_t id)
{
    struct standing *standing = &player->standings[id];
    const struct csv_outline *outline = &player->book->outline;
    const struct csv_node *node = &outline->nodes[id];
    if (node->parent != NO_NODE)
        reach(player, node->parent);
    else if (node->summary != NO_NODE)
        reach(player, outline->heap);
    if (node->summary != NO_NODE)
        reach(player, node->summary);
    *standing = (struct standing){.lineup = player->lineup, .peak = UNAVAILABLE, .name = player->names_size};
    memcpy(player->names + player->names_size, node->name, node->length + 1);
    player->names_size += node->length + 1;
    player->shown[player->shown_count++] = id;
    return standing;
}

static inline void give(struct csv_player *player, uint32_t id, int64_t bytes, int64_t peak, int64_t blocks)
{
    if (id == NO_NODE)
        return;
    struct standing *standing = reach(player, id);
    standing->given = true;
    standing->bytes = bytes;
    standing->peak = peak;
    standing->blocks = blocks;
}

/* The page's record for the next moment, or NULL. */
static const struct csv_record *next_record(const struct csv_player *player, size_t index)
{
    const struct csv_page *page = &player->book->pages[index];
    const size_t next = player->place->records[index];
    const bool has_row = next < page->table->record_count && csv_page_moment(page, next) == player->place->moment;
    return has_row ? &page->table->records[next] : NULL;
}

/* In the engine's format, records of the same widths show the same nodes in the same order. */
static bool keeps_lineup(struct csv_player *player)
{
    bool same = player->lineup > 0;
    for (size_t i = 0; i < player->book->page_count; i++) {
        const struct csv_record *record = next_record(player, i);
        const size_t width = record ? record->count + 1 : 0;
        same &= width == player->widths[i] && !player->book->pages[i].table->is_long;
        player->widths[i] = width;
    }
    return same;
}

static int64_t *values_of(const struct csv_player *player, const struct csv_page *page)
{
    return player->place->figures + player->book->outline.count + page->first_value;
}

/* A tag is zero until it has a cell. Where the file has no row, a set is off and other groups are unavailable. */
static void read_page(struct csv_player *player, size_t index)
{
    const struct csv_book *book = player->book;
    const struct csv_page *page = &book->pages[index];
    const struct csv_table *table = page->table;
    const struct csv_record *next = next_record(player, index);
    const bool has_row = next != NULL;
    const struct csv_record record = has_row ? *next : (struct csv_record){0};
    player->place->records[index] += has_row;

    int64_t *values = values_of(player, page);
    struct varint_reader packed = csv_table_entries(table, &record);
    for (size_t i = 0; i < record.count; i++) {
        const size_t series = table->is_long ? (size_t)varint_get(&packed) : i;
        int64_t *fields = values + series * CSV_FIELD_COUNT;
        const int64_t bytes = csv_take_change(&packed, &fields[CSV_BYTES]);
        const int64_t peak = table->is_long ? csv_take_change(&packed, &fields[CSV_PEAK]) : UNAVAILABLE;
        const int64_t blocks = table->is_long ? csv_take_change(&packed, &fields[CSV_BLOCKS]) : UNAVAILABLE;
        give(player, page->nodes[series], bytes, peak, blocks);
    }
    if (!page->is_filled_in || (!has_row && table->group >= GROUP_FIRST_SET))
        return;
    for (size_t i = record.count; i < table->series_count; i++) {
        const uint32_t id = page->nodes[i];
        const bool is_zero = has_row && id != NO_NODE && book->outline.nodes[id].kind != ROW_TOTAL;
        give(player, id, is_zero ? 0 : UNAVAILABLE, UNAVAILABLE, UNAVAILABLE);
    }
}

/* The same where the lineup is kept, so that nothing changes but the bytes of the record's cells. */
static void read_bytes(struct csv_player *player, size_t index)
{
    const struct csv_record *record = next_record(player, index);
    if (!record)
        return;
    player->place->records[index]++;
    const struct csv_page *page = &player->book->pages[index];
    struct standing *standings = player->standings;
    int64_t *fields = values_of(player, page);
    struct varint_reader packed = csv_table_entries(page->table, record);
    for (const uint32_t *id = page->nodes, *end = id + record->count; id < end; id++, fields += CSV_FIELD_COUNT) {
        const int64_t bytes = csv_take_change(&packed, &fields[CSV_BYTES]);
        if (*id != NO_NODE)
            standings[*id].bytes = bytes;
    }
}

static uint32_t parents_summary(const struct csv_outline *outline, const struct csv_node *node)
{
    return node->parent == NO_NODE ? NO_NODE : outline->nodes[node->parent].summary;
}

static void read_new_lineup(struct csv_player *player)
{
    const struct csv_outline *outline = &player->book->outline;
    player->lineup = group_new_lineup();
    player->shown_count = player->names_size = 0;
    for (size_t i = 0; i < player->book->page_count; i++)
        read_page(player, i);
    for (size_t i = 0; i < player->shown_count; i++) {
        const struct csv_node *node = &outline->nodes[player->shown[i]];
        player->standings[player->shown[i]].is_part =
            node->summary != parents_summary(outline, node) ||
            (node->parent != NO_NODE && !player->standings[node->parent].given);
    }
}

/* The file's, or else the highest so far. */
static int64_t peak_of(const struct csv_player *player, uint32_t id)
{
    const struct csv_book *book = player->book;
    const struct standing *standing = &player->standings[id];
    const bool sampled = standing->peak == UNAVAILABLE && !book->outline.nodes[id].has_no_peak &&
                         (book->peaks_sampled || standing->bytes != UNAVAILABLE);
    return sampled ? player->place->figures[id] : standing->peak;
}

static void add_part(struct standing *whole, int64_t bytes, int64_t blocks)
{
    whole->part_bytes = plus(whole->part_bytes, bytes);
    whole->part_blocks = plus(whole->part_blocks, blocks);
}

/* A tag leaves its parent's summary group where it has another. */
static void add_to_wholes(struct csv_player *player, uint32_t id)
{
    const struct csv_outline *outline = &player->book->outline;
    const struct csv_node *node = &outline->nodes[id];
    struct standing *standings = player->standings;
    const int64_t bytes = standings[id].bytes, blocks = standings[id].blocks;
    add_part(&standings[node->parent != NO_NODE ? node->parent : outline->heap], bytes, blocks);
    const uint32_t left = parents_summary(outline, node);
    if (node->summary == left)
        return;
    add_part(&standings[node->summary], bytes, blocks);
    if (left != NO_NODE)
        add_part(&standings[left], minus(0, bytes), minus(0, blocks));
    else if (!outline->from_engine) /* the group is this very tag */
        standings[node->summary].peak = peak_of(player, id);
}

/* Going backwards, all of a node's parts are settled before it. */
static void settle(struct csv_player *player)
{
    struct standing *standings = player->standings;
    int64_t *highest = player->place->figures;
    for (const uint32_t *first = player->shown, *at = first + player->shown_count; at > first;) {
        const uint32_t id = *--at;
        struct standing *standing = &standings[id];
        if (!standing->given) {
            standing->bytes = standing->part_bytes;
            standing->blocks = standing->part_blocks;
            standing->part_bytes = standing->part_blocks = 0;
        }
        highest[id] = larger(highest[id], larger(standing->bytes, standing->peak));
        if (standing->is_part)
            add_to_wholes(player, id);
    }
}

__attribute__((flatten)) void csv_player_step(struct csv_player *player)
{
    if (keeps_lineup(player))
        for (size_t i = 0; i < player->book->page_count; i++)
            read_bytes(player, i);
    else
        read_new_lineup(player);
    settle(player);
    player->place->moment++;
}

/* LLMOverhead is the total of its own group too, and Summary has all of Default but the tags. */
static void add_twin(struct snapshot *snapshot, const struct row *row, bool is_overhead)
{
    struct row *twin = snapshot_add_row(snapshot, is_overhead ? GROUP_OVERHEAD : GROUP_SUMMARY, "", row->kind);
    if (twin)
        *twin = *row;
    if (twin && is_overhead) {
        twin->name = "Total";
        twin->kind = ROW_TOTAL;
    }
}

static void show_node(struct csv_player *player, uint32_t id, const char *names, struct snapshot *snapshot)
{
    const struct csv_node *node = &player->book->outline.nodes[id];
    struct standing *standings = player->standings, *standing = &standings[id];
    const int64_t peak = peak_of(player, id);
    standing->row = (uint32_t)snapshot->groups[node->group].count;
    snapshot->groups[node->group].on = true;
    struct row *row = snapshot_add_row(snapshot, node->group, names + standing->name, node->kind);
    if (!row)
        return;
    row->bytes = standing->bytes;
    row->peak = peak;
    row->blocks = standing->blocks;
    row->derived = node->derived;
    row->parent = node->parent == NO_NODE ? NO_PARENT : standings[node->parent].row;
    row->summary = node->summary == NO_NODE ? NULL : names + standings[node->summary].name;
    if (node->summary != NO_NODE)
        return;
    if ((node->kind == ROW_TOTAL || node->kind == ROW_RESIDENT) && row->bytes != UNAVAILABLE)
        snapshot->measured = snapshot->time;
    const bool is_overhead = id == player->book->outline.overhead;
    if (is_overhead || node->group == GROUP_DEFAULT)
        add_twin(snapshot, row, is_overhead);
}

bool csv_player_show(struct csv_player *player, struct snapshot *snapshot)
{
    const struct csv_book *book = player->book;
    snapshot_reset(snapshot);
    snapshot->pid = book->pid;
    snapshot->program = "capture";
    snapshot->state = player->place->moment == book->end_moment ? PROCESS_EXITED : PROCESS_LIVE;
    snapshot->started = book->start;
    snapshot->time = csv_book_time(book, player->place->moment - 1);
    snapshot->frames = UNAVAILABLE;
    snapshot->peaks_sampled = book->peaks_sampled;
    snapshot->gaps = book->gaps;
    snapshot->omissions = book->omissions;
    snapshot->from_csv = true;
    snapshot->times_assumed = !book->timed && book->interval == 0;
    const char *names = snapshot_text(snapshot, player->names, player->names_size);
    if (snapshot->out_of_memory)
        return false;
    for (const uint32_t *id = player->shown, *end = id + player->shown_count; id < end; id++)
        show_node(player, *id, names, snapshot);
    for (enum group_id id = 0; id < GROUP_COUNT; id++)
        snapshot->groups[id].lineup = player->lineup;
    return !snapshot->out_of_memory;
}
