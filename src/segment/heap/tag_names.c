#include "segment/heap/tag_names.h"

#include "base/hash.h"
#include "base/mem.h"
#include "base/text.h"
#include "wire/attach.h"

#include <string.h>

static bool add_name(struct tag_names *names, struct name_table *table, const struct section_copy *strings,
                     const struct wire_name *name, struct error *error)
{
    const uint32_t length = table->count < WIRE_ID_FIRST ? 0 : name->length;
    if (length > WIRE_MAX_NAME || (length > 0 && (uint64_t)name->text + length > strings->count))
        return section_cache_damaged(error, "a name lies outside the text");
    const size_t room = TEXT_ESCAPED_SIZE((size_t)length);
    if (!MEM_RESERVE(table->items, table->capacity, table->count + 1) ||
        !MEM_RESERVE(names->text, names->text_capacity, names->text_used + room))
        return section_cache_out_of_memory(error);

    const char *raw = length > 0 ? section_item(strings, name->text) : "";
    const size_t escaped = text_escape(names->text + names->text_used, room, raw, length);
    table->items[table->count++] =
        (struct stored_name){.offset = (uint32_t)names->text_used, .length = (uint32_t)escaped};
    names->text_used += escaped + 1;
    return true;
}

/* Checks that the newest tag's path is its parent's and one more component. */
static bool place_in_tree(struct tag_names *names, uint32_t parent_id)
{
    const size_t id = names->tags.count - 1;
    struct stored_name *tag = &names->tags.items[id];
    const char *leaf = tag_names_text(names, tag);
    if (parent_id == 0) {
        tag->is_allocator = strcmp(leaf, builtin_row_name(BUILTIN_FMALLOC)) == 0;
        tag->is_earlier = strcmp(leaf, WIRE_EARLIER_TAG) == 0;
    } else {
        if (parent_id < WIRE_ID_FIRST || parent_id >= id)
            return false;
        const struct stored_name *parent = &names->tags.items[parent_id];
        if (strncmp(leaf, tag_names_text(names, parent), parent->length) != 0 || leaf[parent->length] != '/')
            return false;
        leaf += parent->length + 1;
        tag->parent = parent_id;
        tag->is_allocator = parent->is_allocator;
    }
    return *leaf && !strchr(leaf, '/');
}

/* Checks the newest name. Every output keys its rows by name, so none may come twice. */
static bool admit(struct tag_names *names, struct name_table *table, const void *item, struct error *error)
{
    const uint32_t id = (uint32_t)table->count - 1;
    if (id < WIRE_ID_FIRST)
        return true;
    if (table == &names->tags && !place_in_tree(names, ((const struct wire_tag *)item)->parent))
        return section_cache_damaged(error, "a tag does not belong to its parent");
    const char *text = tag_names_text(names, &table->items[id]);
    const uint32_t hash = hash_bytes(text, table->items[id].length);
    uint32_t other;
    for (size_t step = 0; id_index_next(&table->by_text, hash, &step, &other);)
        if (strcmp(tag_names_text(names, &table->items[other]), text) == 0)
            return section_cache_damaged(error, "a name comes twice");
    return id_index_add(&table->by_text, hash, id) || section_cache_out_of_memory(error);
}

static bool update_table(struct tag_names *names, struct name_table *table, const struct section_cache *sections,
                         enum wire_section_id id, struct error *error)
{
    const struct section_copy *copy = &sections->copies[id];
    if (copy->count < table->count)
        return section_cache_damaged(error, "a count went down");
    while (table->count < copy->count) {
        const void *item = section_item(copy, table->count); /* a tag begins with its name */
        if (!add_name(names, table, &sections->copies[WIRE_STRINGS], item, error))
            return false;
        if (!admit(names, table, item, error)) {
            names->text_used = table->items[--table->count].offset;
            return false;
        }
    }
    return true;
}

/* Unlike a name, a tag's summary group and its uses can change. */
static bool update_tags(struct tag_names *names, const struct section_copy *tags, struct error *error)
{
    for (uint32_t id = 0; id < tags->count; id++) {
        const struct wire_tag *tag = section_item(tags, id);
        const uint32_t summary = id < WIRE_ID_FIRST ? id : tag->summary;
        if (summary >= names->summaries.count || (summary == WIRE_ID_OUTSIDE && id != WIRE_ID_OUTSIDE))
            return section_cache_damaged(error, "a tag is in no summary group");
        names->tags.items[id].summary = summary;
        names->tags.items[id].is_estimate = tag->uses & WIRE_USE_ESTIMATE;
    }
    return true;
}

bool tag_names_update(struct tag_names *names, struct section_cache *sections, struct error *error)
{
    if (!section_cache_copy(sections, WIRE_STRINGS, error) ||
        !update_table(names, &names->summaries, sections, WIRE_SUMMARIES, error) ||
        !update_table(names, &names->threads, sections, WIRE_THREAD_NAMES, error) ||
        !update_table(names, &names->tags, sections, WIRE_TAGS, error))
        return false;
    for (unsigned set = 0; set < WIRE_SET_COUNT; set++)
        if (!update_table(names, &names->sets[set], sections, WIRE_SET_SECTION + set, error))
            return false;
    return update_tags(names, &sections->copies[WIRE_TAGS], error);
}

static void free_table(struct name_table *table)
{
    mem_free(table->items);
    id_index_free(&table->by_text);
}

void tag_names_free(struct tag_names *names)
{
    free_table(&names->tags);
    free_table(&names->summaries);
    free_table(&names->threads);
    for (size_t set = 0; set < WIRE_SET_COUNT; set++)
        free_table(&names->sets[set]);
    mem_free(names->text);
}
