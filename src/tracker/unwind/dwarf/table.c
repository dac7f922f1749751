#include "tracker/unwind/dwarf/table.h"

#include <stdatomic.h>

/* How a pointer is encoded: a format, and above it what the number counts from. */
enum {
    LEB = 1,
    BYTES_2 = 2,
    BYTES_4 = 3,
    FORMAT = 7,
    SIGNED = 8,
    FROM_FIELD = 0x10,
    FROM_HEADER = 0x30,
    ORIGIN = 0x70
};

struct record {
    struct bytes body;
    uintptr_t common; /* the address of its CIE, or 0 if it is one */
};

struct function {
    struct cfi_program program;
    uint64_t size;
    uint8_t encoding;
    bool augmented;
};

static uint64_t read_encoded(struct bytes *in, uint8_t encoding)
{
    const uint8_t format = encoding & FORMAT;
    if (format == LEB)
        return bytes_leb(in, encoding & SIGNED);
    const size_t size = format == BYTES_2 ? 2 : format == BYTES_4 ? 4 : 8;
    const uint64_t value = bytes_fixed(in, size);
    return encoding & SIGNED ? sign_extended(value, 8 * size) : value;
}

static struct bytes bytes_from(struct bytes limits, uintptr_t address)
{
    bytes_take(&limits, address - (uintptr_t)limits.at);
    return limits;
}

static struct record read_record(const struct cfi_table *table, struct bytes *in)
{
    const uint64_t length = bytes_fixed(in, 4);
    const bool wide = length == UINT32_MAX;
    struct record record = {.body = bytes_take(in, wide ? bytes_fixed(in, 8) : length)};
    const uintptr_t field = (uintptr_t)record.body.at;
    const uint64_t id = bytes_fixed(&record.body, wide && table->is_debug_frame ? 8 : 4);
    if (!table->is_debug_frame && id != 0)
        record.common = field - (uintptr_t)id;
    else if (table->is_debug_frame && id != (wide ? UINT64_MAX : UINT32_MAX))
        record.common = (uintptr_t)table->limits.at + (uintptr_t)id;
    return record;
}

static bool read_augmentation(struct bytes letters, struct bytes data, uint8_t *encoding)
{
    for (uint8_t letter; (letter = bytes_next(&letters)) != '\0';) {
        if (letter == 'R')
            *encoding = bytes_next(&data);
        else if (letter == 'P')
            read_encoded(&data, bytes_next(&data));
        else if (letter == 'L')
            bytes_next(&data);
        else if (letter != 'S')
            return false;
    }
    return !data.failed;
}

static bool read_common(const struct cfi_table *table, uintptr_t address, struct function *function)
{
    struct bytes rest = bytes_from(table->limits, address), in = read_record(table, &rest).body;
    const uint8_t version = bytes_next(&in);
    struct bytes letters = bytes_take(&in, strnlen((const char *)in.at, (size_t)(in.end - in.at)) + 1);
    if (version >= 4)
        bytes_take(&in, 2); /* the sizes of an address and a segment */
    function->program.code_unit = bytes_leb(&in, false);
    function->program.data_unit = bytes_leb(&in, true);
    if (version > 4 || bytes_leb(&in, false) != DWARF_RETURN)
        return false;

    const uint8_t first = bytes_next(&letters);
    function->augmented = first == 'z';
    if (first != '\0' && !(function->augmented && read_augmentation(letters, bytes_block(&in), &function->encoding)))
        return false;
    function->program.common = in;
    return !in.failed;
}

/* Its start is right only for a table of a section. */
static bool read_function(const struct cfi_table *table, struct record record, struct function *function)
{
    *function = (struct function){0};
    if (record.common == 0 || !read_common(table, record.common, function))
        return false;
    const uintptr_t origin =
        (function->encoding & ORIGIN) == FROM_FIELD ? (uintptr_t)record.body.at : table->start_origin;
    function->program.start = origin + (uintptr_t)read_encoded(&record.body, function->encoding);
    function->size = read_encoded(&record.body, function->encoding);
    if (function->augmented)
        bytes_block(&record.body);
    function->program.own = record.body;
    return !record.body.failed;
}

struct cfi_table cfi_table_of_header(struct bytes limits, const uint8_t *header)
{
    struct bytes in = bytes_from(limits, (uintptr_t)header);
    const uint8_t version = bytes_next(&in), pointer_encoding = bytes_next(&in), count_encoding = bytes_next(&in);
    const bool searchable = version == 1 && bytes_next(&in) == (FROM_HEADER | SIGNED | BYTES_4);
    read_encoded(&in, pointer_encoding);
    const uint32_t count = (uint32_t)read_encoded(&in, count_encoding);
    const struct bytes rows = bytes_take(&in, (uint64_t)count * sizeof(struct cfi_row));
    if (!searchable || rows.failed || (uintptr_t)rows.at % _Alignof(struct cfi_row) != 0)
        return (struct cfi_table){0};
    return (struct cfi_table){.limits = limits,
                              .start_origin = (uintptr_t)header,
                              .record_origin = (uintptr_t)header,
                              .rows = (const void *)rows.at,
                              .row_count = count};
}

struct cfi_table cfi_table_of_section(struct bytes section, bool is_debug_frame, uintptr_t load_address)
{
    return (struct cfi_table){.limits = section,
                              .start_origin = load_address,
                              .record_origin = (uintptr_t)section.at,
                              .is_debug_frame = is_debug_frame};
}

size_t cfi_table_count_functions(const struct cfi_table *table)
{
    size_t count = 0;
    for (struct bytes in = table->limits; bytes_remain(&in);)
        count += read_record(table, &in).common != 0;
    return count;
}

/* Shell's, since qsort may call malloc. */
static void sort_rows(struct cfi_row *rows, size_t count)
{
    for (size_t gap = count; gap > 1;) {
        gap = gap / 3 + 1;
        for (size_t i = gap; i < count; i++) {
            const struct cfi_row row = rows[i];
            size_t at = i;
            for (; at >= gap && rows[at - gap].start > row.start; at -= gap)
                rows[at] = rows[at - gap];
            rows[at] = row;
        }
    }
}

void cfi_table_index(struct cfi_table *table, struct cfi_row *rows, size_t capacity)
{
    size_t count = 0;
    for (struct bytes in = table->limits; bytes_remain(&in) && count < capacity;) {
        const uintptr_t record = (uintptr_t)in.at - table->record_origin;
        struct function function;
        if (!read_function(table, read_record(table, &in), &function))
            continue;
        /* Code that the linker dropped keeps its record, with a start of 0 or -1. */
        const uintptr_t start = function.program.start - table->start_origin;
        if (start > 0 && start <= INT32_MAX)
            rows[count++] = (struct cfi_row){(int32_t)start, (int32_t)record};
    }
    sort_rows(rows, count);
    table->row_capacity = capacity;
    table->rows = rows;
    atomic_signal_fence(memory_order_release); /* a child of fork may inherit it at any instant */
    table->row_count = count;
}

static const struct cfi_row *last_row_up_to(const struct cfi_table *table, uintptr_t pc)
{
    const intptr_t wanted = (intptr_t)(pc - table->start_origin);
    size_t low = 0, high = table->row_count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (table->rows[middle].start <= wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? &table->rows[low - 1] : NULL;
}

uintptr_t cfi_table_last_start(const struct cfi_table *table, uintptr_t pc)
{
    const struct cfi_row *row = last_row_up_to(table, pc);
    return row ? table->start_origin + (uintptr_t)row->start : 0;
}

bool cfi_table_find(const struct cfi_table *table, uintptr_t pc, struct cfi_program *program, uintptr_t *gap_start)
{
    const struct cfi_row *row = last_row_up_to(table, pc);
    if (!row)
        return false;
    struct bytes in = bytes_from(table->limits, table->record_origin + (uintptr_t)row->record);
    struct function function;
    if (!read_function(table, read_record(table, &in), &function))
        return false;
    *program = function.program;
    program->start = table->start_origin + (uintptr_t)row->start;
    if (pc - program->start < function.size)
        return true;
    const uintptr_t end = program->start + (uintptr_t)function.size;
    *gap_start = end > *gap_start ? end : *gap_start;
    return false;
}
