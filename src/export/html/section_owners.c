/* The largest owners at each of the page's moments: Default's rows with their functions, and the rows of each set.
 *
 * A row is packed as its name, its library or null, its parent's index or null, its calls, why it may be too low, and
 * then a value for each moment. That is null where the moment lacks the row, or else its bytes, what is resident, and
 * whether each of those is an estimate. */
#include "base/order.h"
#include "base/xalloc.h"
#include "export/html/section.h"
#include "session/code_rows.h"
#include "session/overlay.h"
#include "snapshot/row_values.h"

#include <stdlib.h>

/* A group keeps the largest rows of each moment, down to one part in LEAST_SHARE of the largest, and the busiest. */
enum { MOST_LARGE = 200, MOST_LARGE_IN_SET = 50, MOST_BUSY = 15, LEAST_SHARE = 2000 };

#define NO_OWNER SIZE_MAX

struct owner {
    const struct row *rows[MAX_MOMENTS];
    const struct row *any;
    size_t parent;
    int64_t calls;
    bool kept;
    int64_t place; /* in the page's list */
};

/* Parents come before their children. */
struct owners {
    struct owner *items;
    size_t capacity;
    struct name_map index; /* as many as there are items */
};

struct rank {
    int64_t value;
    size_t owner;
};

static bool is_library(const struct group *group, const struct row *row)
{
    return code_row_is_code(row->name) && !code_row_is_code(group->rows[row->parent].name);
}

/* A function stands right under its tag, and names its library. */
static void add_row(struct owners *owners, const struct group *group, const struct row *row, size_t moment)
{
    const size_t known = owners->index.count;
    size_t number = known, parent = NO_OWNER;
    const struct row *above = row->parent == NO_PARENT ? NULL : &group->rows[row->parent];
    if (above && is_library(group, above))
        above = &group->rows[above->parent];
    if (above && !name_map_get(&owners->index, above->name, &parent))
        return;
    if (!name_map_get(&owners->index, row->name, &number))
        name_map_put(&owners->index, row->name, number);
    XRESERVE(owners->items, owners->capacity, owners->index.count);
    if (number == known)
        owners->items[number] = (struct owner){.any = row, .parent = parent, .calls = UNAVAILABLE};
    owners->items[number].rows[moment] = row;
    /* The peak has no calls of its own, and they only rise. */
    owners->items[number].calls = larger(owners->items[number].calls, row->allocations);
}

static void add_rows(struct owners *owners, const struct group *group, size_t moment)
{
    for (const struct row *row = group->rows; row < group->rows + group->count; row++) {
        const bool owns = row->kind == ROW_TOTAL ? row->builtin == BUILTIN_UNTRACKED : row->kind != ROW_INFO;
        if (owns && !is_library(group, row))
            add_row(owners, group, row, moment);
    }
}

static int highest_first(const void *left, const void *right)
{
    const struct rank *a = left, *b = right;
    return a->value != b->value ? COMPARE(b->value, a->value) : COMPARE(a->owner, b->owner);
}

/* With their ancestors. */
static void keep_highest(struct owners *owners, struct rank *ranks, size_t most)
{
    qsort(ranks, owners->index.count, sizeof *ranks, highest_first);
    for (size_t i = 0; i < owners->index.count && i < most && ranks[i].value > ranks[0].value / LEAST_SHARE; i++)
        for (size_t at = ranks[i].owner; at != NO_OWNER; at = owners->items[at].parent)
            owners->items[at].kept = true;
}

/* A large block that is hardly touched is still worth its row. */
static int64_t weight_of(const struct row *row)
{
    enum { UNTOUCHED_DISCOUNT = 16 };
    if (!row)
        return 0;
    return bounded(row->resident == UNAVAILABLE ? row->bytes : larger(row->resident, row->bytes / UNTOUCHED_DISCOUNT));
}

static void choose(struct owners *owners, size_t moment_count, size_t most)
{
    struct rank *ranks = xalloc(owners->index.count, sizeof *ranks);
    for (size_t moment = 0; moment < moment_count; moment++) {
        for (size_t i = 0; i < owners->index.count; i++)
            ranks[i] = (struct rank){weight_of(owners->items[i].rows[moment]), i};
        keep_highest(owners, ranks, most);
    }
    for (struct owner *owner = owners->items; owner < owners->items + owners->index.count; owner++)
        owner->kept |= owner->any->kind == ROW_RESIDENT && owner->parent == NO_OWNER; /* it may be unavailable */
    for (size_t i = 0; i < owners->index.count; i++)
        ranks[i] = (struct rank){bounded(owners->items[i].calls), i};
    keep_highest(owners, ranks, MOST_BUSY);
    free(ranks);
}

static json_t *pack_value(const struct snapshot *snapshot, const struct row *row)
{
    if (!row)
        return json_null();
    const bool resident_is_estimate = row->estimate || snapshot->resident_error > 0;
    return json_pack("[ooii]", json_integer_or_null(row->bytes), json_integer_or_null(row->resident), row->estimate,
                     resident_is_estimate);
}

static json_t *pack_owner(const struct owners *owners, const struct owner *owner, const struct html_moments *moments)
{
    const struct row *row = owner->any;
    const bool is_function = code_row_is_code(row->name);
    struct code_row code;
    code_row_split(row->name, &code);
    const int64_t parent = owner->parent == NO_OWNER ? UNAVAILABLE : owners->items[owner->parent].place;
    json_t *packed =
        json_pack("[ooooo]", json_text(is_function ? code.function : row->name),
                  is_function ? json_text(code.module) : json_null(), json_integer_or_null(parent),
                  json_integer_or_null(owner->calls), row->gap.cause ? json_text(row->gap.cause->text) : json_null());
    for (size_t i = 0; i < moments->count; i++)
        json_push(packed, pack_value(moments->items[i].snapshot, owner->rows[i]));
    return packed;
}

static void add_group(json_t *groups, const struct html_moments *moments, const struct overlay *overlays,
                      enum group_id id)
{
    struct owners owners = {0};
    for (size_t i = 0; i < moments->count; i++)
        add_rows(&owners, &overlays[i].view.groups[id], i);
    if (owners.index.count == 0)
        return;
    choose(&owners, moments->count, id == GROUP_DEFAULT ? MOST_LARGE : MOST_LARGE_IN_SET);
    json_t *rows = json_array();
    for (struct owner *owner = owners.items; owner < owners.items + owners.index.count; owner++) {
        owner->place = (int64_t)json_array_size(rows);
        if (owner->kept)
            json_push(rows, pack_owner(&owners, owner, moments));
    }
    json_push(groups, json_pack("{so so sI}", "name", html_group(id), "rows", rows, "leftOut",
                                (json_int_t)(owners.index.count - json_array_size(rows))));
    name_map_free(&owners.index);
    mem_free(owners.items);
}

static json_t *describe_total(const struct snapshot *snapshot, enum group_id group, enum builtin_row id)
{
    const struct row *row = snapshot_builtin(snapshot, group, id);
    return pack_value(snapshot, row && row->bytes != UNAVAILABLE ? row : NULL);
}

static json_t *describe_moment(const struct html_capture *capture, const struct html_moment *moment,
                               enum group_id group)
{
    const struct snapshot *snapshot = moment->snapshot;
    return json_pack("{so sb sb so sb so so}", "words", json_text(moment->words.text), "missesPeak",
                     moment->misses_peak, "isPeak", moment->is_peak, "time", html_time(capture, snapshot->time),
                     "isEarlier", snapshot->time < html_begin_time(capture), "heap",
                     describe_total(snapshot, GROUP_DEFAULT, BUILTIN_HEAP), "total",
                     describe_total(snapshot, group, BUILTIN_TOTAL));
}

/* A process without the tracker has only Platform. */
static json_t *describe(void *state, const struct html_capture *capture)
{
    static const enum group_id sets[] = {GROUP_MODULES, GROUP_FUNCTIONS, GROUP_ASSETS, GROUP_ASSET_CLASSES,
                                         GROUP_THREADS};
    struct overlay *overlays = state;
    const struct html_moments *moments = &capture->moments;
    const enum group_id tracker = snapshot_is_tracked(&capture->snapshot) ? GROUP_DEFAULT : GROUP_PLATFORM;
    json_t *described = json_array(), *groups = json_array();
    for (size_t i = 0; i < moments->count; i++) {
        overlay_show(&overlays[i], moments->items[i].snapshot);
        json_push(described, describe_moment(capture, &moments->items[i], tracker));
    }
    add_group(groups, moments, overlays, tracker);
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        add_group(groups, moments, overlays, sets[i]);
    return json_pack("{so so}", "moments", described, "groups", groups);
}

static void release(void *state)
{
    struct overlay *overlays = state;
    for (size_t i = 0; i < MAX_MOMENTS; i++)
        overlay_free(&overlays[i]);
}

const struct html_section html_owners = {
    .key = "owners", .state_size = MAX_MOMENTS * sizeof(struct overlay), .describe = describe, .release = release};
