#include "segment/string_table.h"

#include "base/mem.h"
#include "base/string_arena.h"
#include "base/text.h"

static bool add_label(struct label_list *list, const struct section_copy *strings, const struct wire_name *name,
                      struct error *error)
{
    const uint32_t length = list->count < WIRE_ID_FIRST ? 0 : name->length;
    if (length > WIRE_MAX_NAME || (length > 0 && (uint64_t)name->text + length > strings->count))
        return reader_damaged(error, "a label lies outside the text");
    char text[TEXT_ESCAPED_SIZE(WIRE_MAX_NAME)];
    const size_t escaped = text_escape(text, sizeof text, length > 0 ? section_item(strings, name->text) : "", length);
    const char *kept = text_blocks_keep(&list->text, text, escaped);
    if (!kept || !MEM_RESERVE(list->texts, list->capacity, list->count + 1))
        return reader_out_of_memory(error);
    list->texts[list->count++] = kept;
    return true;
}

bool label_list_update(struct label_list *list, struct reader *reader, struct error *error)
{
    const struct section_copy *labels = &reader->copies[WIRE_LABELS];
    if (!reader_copy(reader, WIRE_LABELS, error) ||
        (list->count < labels->count && !reader_copy(reader, WIRE_STRINGS, error)))
        return false;
    while (list->count < labels->count)
        if (!add_label(list, &reader->copies[WIRE_STRINGS], section_item(labels, list->count), error))
            return false;
    return true;
}

void label_list_free(struct label_list *list)
{
    mem_free(list->texts);
    text_blocks_free(list->text);
}

const char *label_list_text(const struct label_list *list, uint32_t id)
{
    if (id == 0)
        return "";
    return id >= WIRE_ID_FIRST && id < list->count ? list->texts[id] : "(other)";
}
