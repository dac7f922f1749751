#include "tracker/names.h"

#include "base/hash.h"
#include "tracker/memory/arena.h"
#include "tracker/memory/chunked_array.h"
#include "tracker/memory/index.h"
#include "tracker/os/lock.h"
#include "tracker/segment/losses.h"
#include "tracker/segment/segment.h"
#include "wire/ring.h"

#include <string.h>

struct name {
    struct name_text text;
    uint32_t parent; /* from here on, for tags alone */
    _Atomic uint32_t summary, uses;
    atomic_bool summary_chosen;
};

struct table {
    struct chunked_array array;
    struct index index;
};

enum { NOT_FOUND = 0 };

/* Each table is known by the section that mirrors it. */
static const enum wire_section_id all_tables[] = {WIRE_SUMMARIES,
                                                  WIRE_TAGS,
                                                  WIRE_THREAD_NAMES,
                                                  WIRE_SET_SECTION + WIRE_SET_ASSETS,
                                                  WIRE_SET_SECTION + WIRE_SET_ASSET_CLASSES,
                                                  WIRE_LABELS};
SPARSE static struct table tables[WIRE_SECTION_COUNT];
_Atomic uint32_t names_added[WIRE_SECTION_COUNT];
static struct name reserved_tags[WIRE_ID_FIRST];

static struct {
    struct lock lock;
    struct arena texts;
    uint32_t mirrored_text_size;
    bool published;
} names;

static uint32_t count_of(enum wire_section_id table)
{
    return WIRE_ID_FIRST + atomic_load_explicit(&names_added[table], memory_order_acquire);
}

static uint32_t limit_of(enum wire_section_id table)
{
    return table == WIRE_TAGS        ? WIRE_MAX_TAGS
           : table == WIRE_SUMMARIES ? 2 * WIRE_MAX_TAGS
           : table == WIRE_LABELS    ? WIRE_MAX_LABELS
                                     : WIRE_MAX_SET_NAMES;
}

static struct name *name_at(enum wire_section_id table, uint32_t id)
{
    return id < WIRE_ID_FIRST ? &reserved_tags[id] : chunked_array_item(&tables[table].array, sizeof(struct name), id);
}

struct search {
    enum wire_section_id table;
    struct name_text text;
};

static bool matches(uint32_t id, const void *key)
{
    const struct search *search = key;
    const struct name_text *text = &name_at(search->table, id)->text;
    return text->length == search->text.length && memcmp(text->bytes, search->text.bytes, text->length) == 0;
}

static uint32_t find(enum wire_section_id table, struct name_text text)
{
    return index_find(&tables[table].index, hash_name(text.bytes, text.length), matches, &(struct search){table, text});
}

static bool mirror(enum wire_section_id table, uint32_t id)
{
    const struct name *name = name_at(table, id);
    const uint32_t text_end = names.mirrored_text_size + name->text.length;
    if (!segment_reserve(table, id + 1) || !segment_reserve(WIRE_STRINGS, text_end))
        return false;

    struct wire_name *mirrored = SEGMENT_ITEM(struct wire_name, table, id);
    if (table == WIRE_TAGS) {
        if (!segment_reserve(WIRE_READING, WIRE_READING_ROOM(id + 1)))
            return false;
        segment_set_count(WIRE_READING, WIRE_READING_ROOM(id + 1));
        struct wire_tag *tag = SEGMENT_ITEM(struct wire_tag, WIRE_TAGS, id);
        tag->parent = name->parent;
        tag->summary = names_summary(id);
        tag->uses = name->uses;
        mirrored = &tag->name;
    }
    segment_write(WIRE_STRINGS, names.mirrored_text_size, name->text.bytes, name->text.length);
    mirrored->text = names.mirrored_text_size;
    mirrored->length = name->text.length;
    names.mirrored_text_size = text_end;
    segment_set_count(WIRE_STRINGS, text_end);
    segment_set_count(table, id + 1);
    return true;
}

/* Gives NOT_FOUND where there is no room. */
static uint32_t add(enum wire_section_id id_of_table, struct name_text text, uint32_t parent, uint32_t summary)
{
    struct table *table = &tables[id_of_table];
    const uint32_t id = count_of(id_of_table);
    if (names_added[id_of_table] == limit_of(id_of_table) || !index_reserve(&table->index) ||
        !arena_reserve(&names.texts, text.length) ||
        !chunked_array_reserve(&table->array, sizeof(struct name), id, WIRE_PART_TABLES))
        return NOT_FOUND;

    struct name *name = name_at(id_of_table, id);
    name->text = text;
    name->parent = parent;
    name->summary = summary;
    if (names.published && !mirror(id_of_table, id))
        return NOT_FOUND;
    name->text.bytes = arena_keep(&names.texts, text.bytes, text.length);
    names_added[id_of_table]++;
    index_add(&table->index, hash_name(text.bytes, text.length), id);
    return id;
}

static uint32_t find_or_add(enum wire_section_id table, struct name_text text)
{
    const uint32_t id = find(table, text);
    return id != NOT_FOUND ? id : add(table, text, 0, 0);
}

static uint32_t add_tag_and_ancestors(struct name_text path)
{
    uint32_t tag = 0;
    struct name_text top = {path.bytes, 0};
    for (uint32_t length = 1; length <= path.length; length++) {
        if (length < path.length && path.bytes[length] != '/')
            continue;
        const struct name_text prefix = {path.bytes, length};
        const uint32_t parent = tag;
        top = parent ? top : prefix;
        tag = find(WIRE_TAGS, prefix);
        if (tag == NOT_FOUND && names_added[WIRE_TAGS] < WIRE_MAX_TAGS) {
            const uint32_t summary = find_or_add(WIRE_SUMMARIES, top);
            tag = summary != NOT_FOUND ? add(WIRE_TAGS, prefix, parent, summary) : NOT_FOUND;
        }
        if (tag == NOT_FOUND)
            break;
    }
    return tag;
}

/* The tag may already hold bytes, which join the group. A group's total serves only its peak, so a race with a thread
 * that is flushing those bytes can spoil nothing else. */
static void choose_summary(uint32_t tag, struct name_text text)
{
    struct name *name = name_at(WIRE_TAGS, tag);
    const uint32_t summary = text.length <= WIRE_MAX_NAME ? find_or_add(WIRE_SUMMARIES, text) : NOT_FOUND;
    if (summary == NOT_FOUND) {
        losses_count(WIRE_LOSS_TAGS);
        return;
    }
    const uint32_t before = atomic_exchange(&name->summary, summary);
    name->summary_chosen = true;
    if (names.published) {
        struct wire_tag *mirrored = SEGMENT_ITEM(struct wire_tag, WIRE_TAGS, tag);
        const int64_t bytes = mirrored->name.heap.bytes;
        mirrored->summary = summary;
        SEGMENT_ITEM(struct wire_name, WIRE_SUMMARIES, before)->heap.total -= bytes;
        SEGMENT_ITEM(struct wire_name, WIRE_SUMMARIES, summary)->heap.total += bytes;
    }
}

/* A text that is too long has the length WIRE_MAX_NAME + 1. */
static struct name_text measure(const char *text)
{
    return (struct name_text){text, text ? (uint32_t)strnlen(text, WIRE_MAX_NAME + 1) : 0};
}

static struct name_text tidy_path(const char *path, char tidy[WIRE_MAX_NAME + 2])
{
    uint32_t length = 0;
    for (const char *at = path; at && *at && length <= WIRE_MAX_NAME; at++)
        if (*at != '/' || (length > 0 && at[1] != '/' && at[1] != '\0'))
            tidy[length++] = *at;
    return (struct name_text){tidy, length};
}

uint32_t names_register_tag(const char *path, const char *summary)
{
    char buffer[WIRE_MAX_NAME + 2];
    const struct name_text text = tidy_path(path, buffer), group = measure(summary);
    if (text.length == 0 || text.length > WIRE_MAX_NAME) {
        losses_count(text.length ? WIRE_LOSS_TAGS : WIRE_LOSS_BAD_CALLS);
        return WIRE_ID_OTHER;
    }
    uint32_t tag = find(WIRE_TAGS, text);
    if (tag != NOT_FOUND && (group.length == 0 || name_at(WIRE_TAGS, tag)->summary_chosen))
        return tag;

    lock_take(&names.lock);
    tag = add_tag_and_ancestors(text);
    if (tag != NOT_FOUND && group.length > 0 && !name_at(WIRE_TAGS, tag)->summary_chosen)
        choose_summary(tag, group);
    lock_drop(&names.lock);
    if (tag != NOT_FOUND)
        return tag;
    losses_count(WIRE_LOSS_TAGS);
    return WIRE_ID_OTHER;
}

static uint32_t register_in(enum wire_section_id table, const char *name, bool is_shown)
{
    const struct name_text text = measure(name);
    if (text.length == 0)
        return WIRE_ID_UNTAGGED;

    uint32_t id = find(table, text);
    if (id == NOT_FOUND && text.length <= WIRE_MAX_NAME) {
        lock_take(&names.lock);
        id = find_or_add(table, text);
        lock_drop(&names.lock);
    }
    if (id != NOT_FOUND)
        return id;
    if (is_shown)
        losses_count(table == WIRE_LABELS ? WIRE_LOSS_LABELS : WIRE_LOSS_SET_NAMES);
    return WIRE_ID_OTHER;
}

uint32_t names_register_in_set(enum wire_set set, const char *name)
{
    const bool set_is_on = segment_sets() >> set & 1;
    return register_in(WIRE_SET_SECTION + set, name, set_is_on);
}

uint32_t names_register_asset(const char *name)
{
    return register_in(WIRE_SET_SECTION + WIRE_SET_ASSETS, name, true);
}

uint32_t names_register_thread(const char *name)
{
    return register_in(WIRE_THREAD_NAMES, name, true);
}

uint32_t names_register_label(const char *name)
{
    return register_in(WIRE_LABELS, name, true);
}

bool names_has_label(uint32_t id)
{
    return id < count_of(WIRE_LABELS);
}

struct name_text names_label(uint32_t id)
{
    return name_at(WIRE_LABELS, id)->text;
}

uint32_t names_check_tag(uint32_t tag)
{
    if (LIKELY(names_has_tag(tag)))
        return tag;
    losses_count(WIRE_LOSS_BAD_CALLS);
    return WIRE_ID_OTHER;
}

bool names_has_in_set(enum wire_set set, uint32_t id)
{
    return id < count_of(WIRE_SET_SECTION + set);
}

uint32_t names_tag_count(void)
{
    return count_of(WIRE_TAGS);
}

bool names_is_under(uint32_t tag, const char *path, size_t length)
{
    const struct name_text own = tag == WIRE_ID_UNTAGGED ? measure("Untagged") : name_at(WIRE_TAGS, tag)->text;
    return own.length >= length && memcmp(own.bytes, path, length) == 0 &&
           (own.length == length || own.bytes[length] == '/');
}

uint32_t names_parent(uint32_t tag)
{
    return name_at(WIRE_TAGS, tag)->parent;
}

uint32_t names_summary(uint32_t tag)
{
    return tag < WIRE_ID_FIRST ? tag : name_at(WIRE_TAGS, tag)->summary;
}

uint32_t names_uses(uint32_t tag)
{
    return name_at(WIRE_TAGS, tag)->uses;
}

void names_note_use(uint32_t tag, enum wire_use use)
{
    if (names_uses(tag) & use)
        return;
    do {
        if (names.published)
            SEGMENT_ITEM(struct wire_tag, WIRE_TAGS, tag)->uses |= use;
        name_at(WIRE_TAGS, tag)->uses |= use;
        tag = names_parent(tag);
    } while (tag != 0);
}

bool names_publish(void)
{
    bool complete = true;
    lock_take(&names.lock);
    names.mirrored_text_size = 0;
    for (size_t i = 0; i < sizeof all_tables / sizeof *all_tables; i++) {
        const uint32_t first = all_tables[i] == WIRE_LABELS ? WIRE_ID_FIRST : 0; /* most programs need no page there */
        for (uint32_t id = first; complete && id < count_of(all_tables[i]); id++)
            complete = mirror(all_tables[i], id);
    }
    names.published = complete;
    lock_drop(&names.lock);
    return complete;
}

void names_after_fork(void)
{
    lock_after_fork(&names.lock);
    names.published = false;
    arena_after_fork(&names.texts);
}
