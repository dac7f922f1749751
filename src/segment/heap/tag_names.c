#include "segment/heap/tag_names.h"

#include "base/hash.h"
#include "base/mem.h"
#include "base/text.h"

#include <string.h>

static bool add_label(struct labels *labels, struct label_table *table, const struct section_copy *strings,
                      const struct wire_name *name, struct error *error)
{
    const uint32_t length = table->count < WIRE_ID_FIRST ? 0 : name->length;
    if (length > WIRE_MAX_NAME || (length > 0 && (uint64_t)name->text + length > strings->count))
        return reader_damaged(error, "a name lies outside the text");
    const size_t room = TEXT_ESCAPED_SIZE((size_t)length);
    if (!MEM_RESERVE(table->items, table->capacity, table->count + 1) ||
        !MEM_RESERVE(labels->text, labels->text_capacity, labels->text_used + room))
        return reader_out_of_memory(error);

    const char *raw = length > 0 ? section_item(strings, name->text) : "";
    const size_t escaped = text_escape(labels->text + labels->text_used, room, raw, length);
    table->items[table->count++] = (struct label){.offset = (uint32_t)labels->text_used, .length = (uint32_t)escaped};
    labels->text_used += escaped + 1;
    return true;
}

/* Checks that the newest tag's path is its parent's and one more component. */
static bool place_in_tree(struct labels *labels, uint32_t parent_id)
{
    const size_t id = labels->tags.count - 1;
    struct label *tag = &labels->tags.items[id];
    const char *leaf = label_text(labels, tag);
    if (parent_id == 0) {
        tag->is_allocator = strcmp(leaf, "FMalloc") == 0;
    } else {
        if (parent_id < WIRE_ID_FIRST || parent_id >= id)
            return false;
        const struct label *parent = &labels->tags.items[parent_id];
        if (strncmp(leaf, label_text(labels, parent), parent->length) != 0 || leaf[parent->length] != '/')
            return false;
        leaf += parent->length + 1;
        tag->parent = parent_id;
        tag->is_allocator = parent->is_allocator;
    }
    return *leaf && !strchr(leaf, '/');
}

/* Checks the newest label. Every output keys its rows by name, so none may come twice. */
static bool admit(struct labels *labels, struct label_table *table, const void *item, struct error *error)
{
    const uint32_t id = (uint32_t)table->count - 1;
    if (id < WIRE_ID_FIRST)
        return true;
    if (table == &labels->tags && !place_in_tree(labels, ((const struct wire_tag *)item)->parent))
        return reader_damaged(error, "a tag does not belong to its parent");
    const char *text = label_text(labels, &table->items[id]);
    const uint32_t hash = hash_bytes(text, table->items[id].length);
    uint32_t other;
    for (size_t step = 0; id_index_next(&table->by_text, hash, &step, &other);)
        if (strcmp(label_text(labels, &table->items[other]), text) == 0)
            return reader_damaged(error, "a name comes twice");
    return id_index_add(&table->by_text, hash, id) || reader_out_of_memory(error);
}

static bool update_table(struct labels *labels, struct label_table *table, const struct reader *reader,
                         enum wire_section_id id, struct error *error)
{
    const struct section_copy *copy = &reader->copies[id];
    if (copy->count < table->count)
        return reader_damaged(error, "a count went down");
    while (table->count < copy->count) {
        const void *item = section_item(copy, table->count); /* a tag begins with its name */
        if (!add_label(labels, table, &reader->copies[WIRE_STRINGS], item, error))
            return false;
        if (!admit(labels, table, item, error)) {
            labels->text_used = table->items[--table->count].offset;
            return false;
        }
    }
    return true;
}

/* Unlike a name, a tag's summary group can change. */
static bool update_summary_ids(struct labels *labels, const struct section_copy *tags, struct error *error)
{
    for (uint32_t id = 0; id < tags->count; id++) {
        const struct wire_tag *tag = section_item(tags, id);
        const uint32_t summary = id < WIRE_ID_FIRST ? id : tag->summary;
        if (summary >= labels->summaries.count || (summary == WIRE_ID_OUTSIDE && id != WIRE_ID_OUTSIDE))
            return reader_damaged(error, "a tag is in no summary group");
        labels->tags.items[id].summary = summary;
    }
    return true;
}

bool labels_update(struct labels *labels, struct reader *reader, struct error *error)
{
    if (!reader_copy(reader, WIRE_STRINGS, error) ||
        !update_table(labels, &labels->summaries, reader, WIRE_SUMMARIES, error) ||
        !update_table(labels, &labels->threads, reader, WIRE_THREAD_NAMES, error) ||
        !update_table(labels, &labels->tags, reader, WIRE_TAGS, error))
        return false;
    for (unsigned set = 0; set < WIRE_SET_COUNT; set++)
        if (!update_table(labels, &labels->sets[set], reader, WIRE_SET_SECTION + set, error))
            return false;
    return update_summary_ids(labels, &reader->copies[WIRE_TAGS], error);
}

static void free_table(struct label_table *table)
{
    mem_free(table->items);
    id_index_free(&table->by_text);
}

void labels_free(struct labels *labels)
{
    free_table(&labels->tags);
    free_table(&labels->summaries);
    free_table(&labels->threads);
    for (size_t set = 0; set < WIRE_SET_COUNT; set++)
        free_table(&labels->sets[set]);
    mem_free(labels->text);
}
