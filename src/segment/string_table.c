#include "segment/string_table.h"

#include "base/string_arena.h"
#include "base/text.h"
#include "base/xalloc.h"
#include <stdlib.h>

static bool add_label(struct string_table *list, const struct section_copy *strings, const struct wire_name *name,
                      struct error *error)
{
    const uint32_t length = list->count < WIRE_ID_FIRST ? 0 : name->length;
    if (length > WIRE_MAX_NAME || (length > 0 && (uint64_t)name->text + length > strings->count))
        return section_cache_damaged(error, "a label lies outside the text");
    char text[TEXT_ESCAPED_SIZE(WIRE_MAX_NAME)];
    const size_t escaped = text_escape(text, sizeof text, length > 0 ? section_item(strings, name->text) : "", length);
    XRESERVE(list->texts, list->capacity, list->count + 1);
    list->texts[list->count++] = string_arena_keep(&list->text, text, escaped);
    return true;
}

bool string_table_update(struct string_table *list, struct section_cache *sections, struct error *error)
{
    const struct section_copy *names = &sections->copies[WIRE_LABELS];
    if (!section_cache_copy(sections, WIRE_LABELS, error) ||
        (list->count < names->count && !section_cache_copy(sections, WIRE_STRINGS, error)))
        return false;
    while (list->count < names->count)
        if (!add_label(list, &sections->copies[WIRE_STRINGS], section_item(names, list->count), error))
            return false;
    return true;
}

void string_table_free(struct string_table *list)
{
    free(list->texts);
    string_arena_free(list->text);
}

const char *string_table_text(const struct string_table *list, uint32_t id)
{
    if (id == 0)
        return "";
    return id >= WIRE_ID_FIRST && id < list->count ? list->texts[id] : builtin_row_name(BUILTIN_OTHER);
}
