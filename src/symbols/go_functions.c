#include "symbols/go_functions.h"

#include <stdbool.h>
#include <string.h>

#define MAGIC_SINCE_1_18 UINT32_C(0xfffffff0)
#define MAGIC_SINCE_1_20 UINT32_C(0xfffffff1)

struct header {
    uint32_t magic;
    uint8_t padding[2], instruction_size, pointer_size;
    uint64_t function_count, file_count;
    uint64_t text_start;                      /* 0 where it is left to a relocation */
    uint64_t names, units, files, pcs, index; /* offsets in the table */
};

/* One more follows the last, to give its end. */
struct index_entry {
    uint32_t start;  /* from text_start */
    uint32_t record; /* from the index */
};

struct record {
    uint32_t start;
    uint32_t name; /* from the names */
};

static bool is_usable(const struct header *header, size_t size)
{
    return (header->magic == MAGIC_SINCE_1_18 || header->magic == MAGIC_SINCE_1_20) &&
           header->pointer_size == sizeof(uint64_t) && header->text_start != 0 && header->names < size &&
           header->index < size && header->function_count < (size - header->index) / sizeof(struct index_entry);
}

void go_functions_visit(const uint8_t *table, size_t size, go_function_visitor *visit, void *context)
{
    struct header header = {0};
    if (size >= sizeof header)
        memcpy(&header, table, sizeof header);
    if (!is_usable(&header, size))
        return;
    for (uint64_t i = 0; i < header.function_count; i++) {
        struct index_entry pair[2];
        struct record record;
        memcpy(pair, table + header.index + i * sizeof *pair, sizeof pair);
        if (pair[1].start <= pair[0].start || pair[0].record > size - header.index - sizeof record)
            continue;
        memcpy(&record, table + header.index + pair[0].record, sizeof record);
        if (record.name < size - header.names)
            visit(context, header.text_start + pair[0].start, pair[1].start - pair[0].start,
                  (size_t)header.names + record.name);
    }
}
