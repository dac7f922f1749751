#include "snapshot/table.h"

#include "base/hash.h"
#include "base/id_index.h"
#include "base/mem.h"
#include "base/string_arena.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* A longer path is abridged to its hash in its children's, so that depth does not square the memory. */
enum { LONGEST_PARENT_PATH = 1024 };

struct sheet_store {
    struct sheet sheet;
    struct text_block *blocks; /* texts, rows, cells and arrays alike */
    size_t row_capacity;
    struct id_index by_path;
    bool out_of_memory;
};

static void *take(struct sheet *sheet, size_t size)
{
    void *room = text_blocks_take(&sheet->store->blocks, size);
    sheet->store->out_of_memory |= !room;
    return room;
}

static const char *keep(struct sheet *sheet, const char *text)
{
    const char *copy = text && *text ? text_blocks_keep(&sheet->store->blocks, text, strlen(text)) : "";
    sheet->store->out_of_memory |= !copy;
    return copy ? copy : "";
}

__attribute__((format(printf, 2, 0))) static const char *keep_formatted(struct sheet *sheet, const char *format,
                                                                        va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    const int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    char *text = sheet && length > 0 ? take(sheet, (size_t)length + 1) : NULL;
    if (text)
        vsnprintf(text, (size_t)length + 1, format, arguments);
    return text ? text : "";
}

const char *sheet_format(struct sheet *sheet, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = keep_formatted(sheet, format, arguments);
    va_end(arguments);
    return text;
}

void sheet_say(struct sheet *sheet, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = keep_formatted(sheet, format, arguments);
    va_end(arguments);
    if (sheet)
        sheet->lead = *sheet->lead ? sheet_format(sheet, "%s\n%s", sheet->lead, text) : text;
}

void sheets_reset(struct sheets *sheets)
{
    sheets->count = 0;
    sheets->out_of_memory = false;
}

void sheets_free(struct sheets *sheets)
{
    for (size_t i = 0; i < sheets->capacity && sheets->items[i]; i++) {
        struct sheet_store *store = sheets->items[i]->store;
        text_blocks_free(store->blocks);
        id_index_free(&store->by_path);
        mem_free(store->sheet.rows);
        mem_free(store);
    }
    mem_free(sheets->items);
    *sheets = (struct sheets){0};
}

bool sheets_failed(const struct sheets *sheets)
{
    bool failed = sheets->out_of_memory;
    for (size_t i = 0; i < sheets->count; i++)
        failed |= sheets->items[i]->store->out_of_memory;
    return failed;
}

/* An emptied store for the next sheet: that of an earlier filling, or a new one. */
static struct sheet_store *next_store(struct sheets *sheets)
{
    if (!mem_reserve(&sheets->items, &sheets->capacity, sheets->count + 1, sizeof(struct sheet *)))
        return NULL;
    if (!sheets->items[sheets->count])
        return mem_new(sizeof(struct sheet_store));
    struct sheet_store *store = sheets->items[sheets->count]->store;
    text_blocks_clear(store->blocks);
    id_index_clear(&store->by_path);
    store->out_of_memory = false;
    return store;
}

static void keep_columns(struct sheet *sheet, const struct sheet *head)
{
    const size_t count = head->column_count < SHEET_MAX_COLUMNS ? head->column_count : SHEET_MAX_COLUMNS;
    struct sheet_column *columns = take(sheet, count * sizeof *columns);
    sheet->columns = columns;
    sheet->column_count = columns ? count : 0;
    for (size_t i = 0; i < sheet->column_count; i++) {
        columns[i] = head->columns[i];
        columns[i].name = keep(sheet, columns[i].name);
        columns[i].title = keep(sheet, columns[i].title);
    }
}

struct sheet *sheets_add(struct sheets *sheets, const struct sheet *head)
{
    struct sheet_store *store = next_store(sheets);
    if (!store) {
        sheets->out_of_memory = true;
        return NULL;
    }
    struct sheet *sheet = sheets->items[sheets->count++] = &store->sheet;
    *sheet = (struct sheet){.order = head->order,
                            .basis = head->basis,
                            .lead = "",
                            .series.title = "",
                            .rows = sheet->rows,
                            .store = store};
    sheet->name = keep(sheet, head->name);
    sheet->subject = keep(sheet, head->subject);
    sheet->title = keep(sheet, head->title);
    sheet->description = keep(sheet, head->description);
    sheet->row_title = keep(sheet, head->row_title);
    sheet->basis.scope = keep(sheet, head->basis.scope);
    keep_columns(sheet, head);
    return sheet;
}

static uint32_t hash_path(const char *path)
{
    return hash_bytes(path, strlen(path));
}

static struct sheet_row *find_row(const struct sheet *sheet, const char *path)
{
    const uint32_t hash = hash_path(path);
    uint32_t index;
    for (size_t step = 0; id_index_next(&sheet->store->by_path, hash, &step, &index);)
        if (strcmp(sheet->rows[index]->path, path) == 0)
            return sheet->rows[index];
    return NULL;
}

static const char *join_path(struct sheet *sheet, const struct sheet_row *parent, const char *name)
{
    if (!parent)
        return name;
    if (strlen(parent->path) > LONGEST_PARENT_PATH)
        return sheet_format(sheet, "(%08x)/%s", hash_path(parent->path), name);
    return sheet_format(sheet, "%s/%s", parent->path, name);
}

/* Gives the row a name and a path that no other has. */
static bool name_row(struct sheet *sheet, struct sheet_row *row, const char *name)
{
    struct sheet_store *store = sheet->store;
    row->namesakes = 0;
    row->name = name;
    row->path = join_path(sheet, row->parent, name);
    struct sheet_row *first = find_row(sheet, row->path);
    for (bool taken = first; taken && !store->out_of_memory; taken = find_row(sheet, row->path)) {
        row->name = sheet_format(sheet, "%s (%u)", name, ++first->namesakes + 1);
        row->path = join_path(sheet, row->parent, row->name);
    }
    if (!store->out_of_memory)
        store->out_of_memory = !id_index_add(&store->by_path, hash_path(row->path), (uint32_t)sheet->row_count);
    return !store->out_of_memory;
}

static struct sheet_basis inherit_basis(struct sheet *sheet, const struct sheet_basis *own)
{
    const bool same_scope = !own->scope || strcmp(own->scope, sheet->basis.scope) == 0;
    return (struct sheet_basis){.window = own->window ? own->window : sheet->basis.window,
                                .rate = own->rate > 0 ? own->rate : sheet->basis.rate,
                                .scope = same_scope ? sheet->basis.scope : keep(sheet, own->scope)};
}

struct sheet_row *sheet_add_row(struct sheet *sheet, const struct sheet_row *head)
{
    if (!sheet)
        return NULL;
    sheet->store->out_of_memory |=
        !mem_reserve(&sheet->rows, &sheet->store->row_capacity, sheet->row_count + 1, sizeof(struct sheet_row *));
    struct sheet_row *row = take(sheet, sizeof *row);
    struct sheet_cell *cells = take(sheet, sheet->column_count * sizeof *cells);
    if (!row || !cells || sheet->store->out_of_memory)
        return NULL;

    *row = *head;
    if (row->parent && row->parent->depth == SHEET_MAX_DEPTH)
        row->parent = row->parent->parent;
    const char *name = keep(sheet, head->name);
    if (!name_row(sheet, row, name))
        return NULL;
    row->label = head->label && head->label != head->name ? keep(sheet, head->label) : name;
    row->note = keep(sheet, head->note);
    row->link = keep(sheet, head->link);
    row->basis = inherit_basis(sheet, &head->basis);
    row->index = (uint32_t)sheet->row_count;
    row->depth = row->parent ? row->parent->depth + 1 : 0;
    row->cells = cells;
    row->sheet = sheet;
    for (size_t i = 0; i < sheet->column_count; i++)
        cells[i] =
            (struct sheet_cell){.type = sheet->columns[i].type == SHEET_BY_ROW ? row->type : sheet->columns[i].type};
    return sheet->rows[sheet->row_count++] = row;
}

static void set_number(struct sheet_row *row, size_t column, double value, enum sheet_state state)
{
    if (!row || column >= row->sheet->column_count)
        return;
    struct sheet_cell *cell = &row->cells[column];
    const bool known = isfinite(value) && value != (double)INT64_MIN && cell->type != SHEET_TEXT;
    cell->state = known ? state : SHEET_UNAVAILABLE;
    cell->value = known ? value : 0;
}

void sheet_set(struct sheet_row *row, size_t column, double value)
{
    set_number(row, column, value, SHEET_EXACT);
}

void sheet_estimate(struct sheet_row *row, size_t column, double value)
{
    set_number(row, column, value, SHEET_ESTIMATE);
}

void sheet_set_text(struct sheet_row *row, size_t column, const char *text)
{
    if (!text)
        sheet_set(row, column, NAN);
    else if (row && column < row->sheet->column_count)
        row->cells[column] = (struct sheet_cell){SHEET_EXACT, SHEET_TEXT, .text = keep(row->sheet, text)};
}

void sheet_set_series(struct sheet *sheet, const struct sheet_series *series)
{
    double *values = sheet && series->count > 0 ? take(sheet, series->count * sizeof *values) : NULL;
    if (!values)
        return;
    sheet->series = *series;
    sheet->series.title = keep(sheet, series->title);
    sheet->series.values = memcpy(values, series->values, series->count * sizeof *values);
}

static bool copy_row(struct sheet *sheet, const struct sheet_row *from)
{
    struct sheet_row head = *from;
    head.parent = from->parent ? sheet->rows[from->parent->index] : NULL;
    struct sheet_row *row = sheet_add_row(sheet, &head);
    for (size_t i = 0; row && i < sheet->column_count; i++) {
        row->cells[i] = from->cells[i];
        if (sheet_cell_is_known(&from->cells[i]) && from->cells[i].type == SHEET_TEXT)
            row->cells[i].text = keep(sheet, from->cells[i].text);
    }
    return row != NULL;
}

struct sheet *sheets_add_copy(struct sheets *sheets, const struct sheet *from)
{
    struct sheet *sheet = sheets_add(sheets, from);
    if (!sheet)
        return NULL;
    sheet->lead = keep(sheet, from->lead);
    sheet_set_series(sheet, &from->series);
    for (size_t i = 0; i < from->row_count && copy_row(sheet, from->rows[i]);)
        i++;
    return sheet;
}

bool sheets_copy(struct sheets *to, const struct sheets *from)
{
    sheets_reset(to);
    for (size_t i = 0; i < from->count; i++)
        sheets_add_copy(to, from->items[i]);
    return !sheets_failed(to);
}

const struct sheet *sheets_find(const struct sheets *sheets, const char *name, const char *subject)
{
    for (size_t i = 0; i < sheets->count; i++)
        if (strcmp(sheets->items[i]->name, name) == 0 && strcmp(sheets->items[i]->subject, subject) == 0)
            return sheets->items[i];
    return NULL;
}

const struct sheet_row *sheet_find_row(const struct sheet *sheet, const char *path)
{
    return sheet ? find_row(sheet, path) : NULL;
}

const struct sheet_cell *sheet_find_cell(const struct sheet *sheet, const char *path, const char *column)
{
    const struct sheet_row *row = sheet_find_row(sheet, path);
    for (size_t i = 0; row && i < sheet->column_count; i++)
        if (strcmp(sheet->columns[i].name, column) == 0)
            return &row->cells[i];
    return NULL;
}

bool sheet_has_stem(const struct sheet *sheet, const char *stem)
{
    const size_t length = strlen(stem);
    return strncmp(sheet->name, stem, length) == 0 && (!sheet->name[length] || sheet->name[length] == '_');
}

size_t sheets_size(const struct sheets *sheets)
{
    enum { USUAL_SHEET = 4096, USUAL_TEXTS = 128 };
    size_t size = 0;
    for (size_t i = 0; i < sheets->count; i++) {
        const struct sheet *sheet = sheets->items[i];
        size += USUAL_SHEET + sheet->series.count * sizeof(double) +
                sheet->row_count *
                    (sizeof(struct sheet_row) + sheet->column_count * sizeof(struct sheet_cell) + USUAL_TEXTS);
    }
    return size;
}
