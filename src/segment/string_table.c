#include "segment/string_table.h"

#include "base/string_arena.h"
#include "base/text.h"
#include "base/xalloc.h"
#include <stdlib.h>

static bool add_label(struct string_table *table, const struct section_copy *strings, const struct wire_name *name,
                      struct error *error)
{
    const uint32_t length = table->count < WIRE_ID_FIRST ? 0 : name->length;
    if (length > WIRE_MAX_NAME || (length > 0 && (uint64_t)name->text + length > strings->count))
        return section_cache_damaged(error, "a label lies outside the text");
    char text[TEXT_ESCAPED_SIZE(WIRE_MAX_NAME)];
    const size_t escaped = text_escape(text, sizeof text, length > 0 ? section_item(strings, name->text) : "", length);
    XRESERVE(table->texts, table->capacity, table->count + 1);
    table->texts[table->count++] = string_arena_keep(&table->text, text, escaped);
    return true;
}

bool string_table_update(struct string_table *table, struct section_cache *sections, struct error *error)
{
    const struct section_copy *names = &sections->copies[WIRE_LABELS];
    if (!section_cache_copy(sections, WIRE_LABELS, error) ||
        (table->count < names->count && !section_cache_copy(sections, WIRE_STRINGS, error)))
        return false;
    while (table->count < names->count)
        if (!add_label(table, &sections->copies[WIRE_STRINGS], section_item(names, table->count), error))
            return false;
    return true;
}

void string_table_free(struct string_table *table)
{
    free(table->texts);
    string_arena_free(table->text);
}

const char *string_table_text(const struct string_table *table, uint32_t id)
{
    if (id == 0)
        return "";
    return id >= WIRE_ID_FIRST && id < table->count ? table->texts[id] : builtin_row_name(BUILTIN_OTHER);
}
