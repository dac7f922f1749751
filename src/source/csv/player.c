#include "source/csv/player.h"

#include "base/mem.h"
#include "sample/reader.h"

#include <string.h>

/* A node in the moment at hand. */
struct standing {
    uint64_t step; /* the rest holds if this is the player's */
    bool given;    /* by the file; otherwise it is the sum of its parts */
    int64_t bytes, peak, blocks;
    int64_t part_bytes, part_blocks;
    uint32_t row;
    const char *text; /* its name in the snapshot */
};

struct csv_player {
    const struct csv_book *book;
    struct csv_place *place;
    uint64_t step;
    struct standing *standings;
    uint32_t *shown; /* nodes, each after its parent and its summary group */
    size_t shown_count;
    size_t widths[GROUP_COUNT]; /* of each page in the latest step: its record's entries plus one, or 0 for no record */
};

size_t csv_place_size(const struct csv_book *book)
{
    return sizeof(struct csv_place) + (book->outline.count + book->value_count) * sizeof(int64_t);
}

struct csv_player *csv_player_new(const struct csv_book *book)
{
    const size_t count = book->outline.count;
    struct csv_player *player = mem_new(sizeof *player);
    if (!player)
        return NULL;
    *player = (struct csv_player){.book = book,
                                  .place = mem_new(csv_place_size(book)),
                                  .standings = mem_new((count + 1) * sizeof *player->standings),
                                  .shown = mem_new((count + 1) * sizeof *player->shown)};
    if (!player->place || !player->standings || !player->shown) {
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
    return player->standings[id].step == player->step ? &player->standings[id] : enter(player, id);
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
    *standing = (struct standing){.step = player->step, .peak = UNAVAILABLE};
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
static void begin_step(struct csv_player *player)
{
    bool same = player->step > 0;
    for (size_t i = 0; i < player->book->page_count; i++) {
        const struct csv_record *record = next_record(player, i);
        const size_t width = record ? record->count + 1 : 0;
        same &= width == player->widths[i] && !player->book->pages[i].table->is_long;
        player->widths[i] = width;
    }
    if (!same) {
        player->step++;
        player->shown_count = 0;
    }
    for (size_t i = 0; i < player->shown_count; i++) {
        struct standing *standing = &player->standings[player->shown[i]];
        standing->part_bytes = standing->part_blocks = 0;
        standing->peak = UNAVAILABLE;
    }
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

    int64_t *values = player->place->figures + book->outline.count + page->first_value;
    struct varint_reader packed = {.at = table->packed + record.offset, .end = table->packed + table->packed_size};
    for (size_t i = 0; i < record.count; i++) {
        const size_t series = csv_table_take_entry(table, &packed, i, values);
        const int64_t *fields = values + series * CSV_FIELD_COUNT;
        give(player, page->nodes[series], fields[CSV_BYTES], table->is_long ? fields[CSV_PEAK] : UNAVAILABLE,
             table->is_long ? fields[CSV_BLOCKS] : UNAVAILABLE);
    }
    if (!page->is_filled_in || (!has_row && table->group >= GROUP_FIRST_SET))
        return;
    for (size_t i = record.count; i < table->series_count; i++) {
        const uint32_t id = page->nodes[i];
        const bool is_zero = has_row && id != NO_NODE && book->outline.nodes[id].kind != ROW_TOTAL;
        give(player, id, is_zero ? 0 : UNAVAILABLE, UNAVAILABLE, UNAVAILABLE);
    }
}

static void add_part(struct standing *whole, int64_t bytes, int64_t blocks)
{
    whole->part_bytes = plus(whole->part_bytes, bytes);
    whole->part_blocks = plus(whole->part_blocks, blocks);
}

/* All of a node's parts are settled before it. A tag leaves its parent's summary group where it has another. */
static void settle(struct csv_player *player, uint32_t id)
{
    const struct csv_book *book = player->book;
    const struct csv_node *nodes = book->outline.nodes, *node = &nodes[id];
    struct standing *standings = player->standings, *standing = &standings[id];
    if (!standing->given) {
        standing->bytes = standing->part_bytes;
        standing->blocks = standing->part_blocks;
    }
    int64_t *highest = &player->place->figures[id];
    *highest = larger(*highest, larger(standing->bytes, standing->peak));
    if (standing->peak == UNAVAILABLE && !node->has_no_peak && (book->peaks_sampled || standing->bytes != UNAVAILABLE))
        standing->peak = *highest;

    if (node->parent != NO_NODE)
        add_part(&standings[node->parent], standing->bytes, standing->blocks);
    else if (node->summary != NO_NODE)
        add_part(&standings[book->outline.heap], standing->bytes, standing->blocks);
    const uint32_t parents_summary = node->parent == NO_NODE ? NO_NODE : nodes[node->parent].summary;
    if (node->summary == parents_summary)
        return;
    add_part(&standings[node->summary], standing->bytes, standing->blocks);
    if (parents_summary != NO_NODE)
        add_part(&standings[parents_summary], minus(0, standing->bytes), minus(0, standing->blocks));
    else if (!book->outline.from_engine) /* the group is this very tag */
        standings[node->summary].peak = standing->peak;
}

__attribute__((flatten)) void csv_player_step(struct csv_player *player)
{
    begin_step(player);
    for (size_t i = 0; i < player->book->page_count; i++)
        read_page(player, i);
    for (size_t i = player->shown_count; i-- > 0;)
        settle(player, player->shown[i]);
    player->place->moment++;
}

static void show_node(struct csv_player *player, uint32_t id, struct snapshot *snapshot)
{
    const struct csv_node *node = &player->book->outline.nodes[id];
    struct standing *standing = &player->standings[id];
    standing->row = (uint32_t)snapshot->groups[node->group].count;
    standing->text = snapshot_text(snapshot, node->name, node->length);
    struct row *row = snapshot_add_row(snapshot, node->group, standing->text, node->kind);
    if (!row)
        return;
    snapshot->groups[node->group].on = true;
    row->bytes = standing->bytes;
    row->peak = standing->peak;
    row->blocks = standing->blocks;
    row->parent = node->parent == NO_NODE ? NO_PARENT : player->standings[node->parent].row;
    row->summary = node->summary == NO_NODE ? NULL : player->standings[node->summary].text;
    if ((node->kind == ROW_TOTAL || node->kind == ROW_RESIDENT) && row->bytes != UNAVAILABLE)
        snapshot->measured = snapshot->time;

    const bool is_overhead = id == player->book->outline.overhead;
    if (!is_overhead && (node->group != GROUP_DEFAULT || node->kind == ROW_TAG))
        return;
    struct row *twin = snapshot_add_row(snapshot, is_overhead ? GROUP_OVERHEAD : GROUP_SUMMARY, "", node->kind);
    if (twin)
        *twin = *row;
    if (twin && is_overhead) {
        twin->name = "Total";
        twin->kind = ROW_TOTAL;
    }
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
    snapshot->from_csv = true;
    snapshot->times_assumed = !book->timed && book->interval == 0;
    for (size_t i = 0; i < player->shown_count; i++)
        show_node(player, player->shown[i], snapshot);
    return !snapshot->out_of_memory;
}
