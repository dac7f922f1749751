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

struct table_store {
    struct table table;
    struct string_arena *blocks; /* texts, rows, cells and arrays alike */
    size_t row_capacity;
    struct id_index by_path;
};

static void *take(struct table *table, size_t size)
{
    return string_arena_take(&table->store->blocks, size);
}

static const char *keep(struct table *table, const char *text)
{
    return text && *text ? string_arena_keep(&table->store->blocks, text, strlen(text)) : "";
}

__attribute__((format(printf, 2, 0))) static const char *keep_formatted(struct table *table, const char *format,
                                                                        va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    const int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (length <= 0)
        return "";
    char *text = take(table, (size_t)length + 1);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    return text;
}

const char *table_format(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = keep_formatted(table, format, arguments);
    va_end(arguments);
    return text;
}

void table_say(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = keep_formatted(table, format, arguments);
    va_end(arguments);
    table->caption = *table->caption ? table_format(table, "%s\n%s", table->caption, text) : text;
}

void tables_reset(struct tables *tables)
{
    tables->count = 0;
}

void tables_free(struct tables *tables)
{
    for (size_t i = 0; i < tables->capacity && tables->items[i]; i++) {
        struct table_store *store = tables->items[i]->store;
        string_arena_free(store->blocks);
        id_index_free(&store->by_path);
        mem_free(store->table.rows);
        mem_free(store);
    }
    mem_free(tables->items);
    *tables = (struct tables){0};
}

/* An emptied store for the next table: reused from an earlier filling if there is one. */
static struct table_store *next_store(struct tables *tables)
{
    mem_reserve(&tables->items, &tables->capacity, tables->count + 1, sizeof(struct table *));
    if (!tables->items[tables->count])
        return mem_new(sizeof(struct table_store));
    struct table_store *store = tables->items[tables->count]->store;
    string_arena_clear(store->blocks);
    id_index_clear(&store->by_path);
    return store;
}

static void keep_columns(struct table *table, const struct table *head)
{
    const size_t count = head->column_count < TABLE_MAX_COLUMNS ? head->column_count : TABLE_MAX_COLUMNS;
    struct table_column *columns = take(table, count * sizeof *columns);
    table->columns = columns;
    table->column_count = count;
    for (size_t i = 0; i < table->column_count; i++) {
        columns[i] = head->columns[i];
        columns[i].name = keep(table, columns[i].name);
        columns[i].title = keep(table, columns[i].title);
    }
}

struct table *tables_add(struct tables *tables, const struct table *head)
{
    struct table_store *store = next_store(tables);
    struct table *table = tables->items[tables->count++] = &store->table;
    *table = (struct table){.order = head->order,
                            .window = head->window,
                            .caption = "",
                            .series.title = "",
                            .rows = table->rows,
                            .store = store};
    table->name = keep(table, head->name);
    table->subject = keep(table, head->subject);
    table->title = keep(table, head->title);
    table->description = keep(table, head->description);
    table->row_title = keep(table, head->row_title);
    table->window.scope = keep(table, head->window.scope);
    keep_columns(table, head);
    return table;
}

static uint32_t hash_path(const char *path)
{
    return hash_bytes(path, strlen(path));
}

static struct table_row *find_row(const struct table *table, const char *path)
{
    const uint32_t hash = hash_path(path);
    uint32_t index;
    for (size_t step = 0; id_index_next(&table->store->by_path, hash, &step, &index);)
        if (strcmp(table->rows[index]->path, path) == 0)
            return table->rows[index];
    return NULL;
}

static const char *join_path(struct table *table, const struct table_row *parent, const char *name)
{
    if (!parent)
        return name;
    if (strlen(parent->path) > LONGEST_PARENT_PATH)
        return table_format(table, "(%08x)/%s", hash_path(parent->path), name);
    return table_format(table, "%s/%s", parent->path, name);
}

/* Gives the row a name and a path that no other has. */
static void name_row(struct table *table, struct table_row *row, const char *name)
{
    row->namesakes = 0;
    row->name = name;
    row->path = join_path(table, row->parent, name);
    struct table_row *first = find_row(table, row->path);
    for (bool taken = first; taken; taken = find_row(table, row->path)) {
        row->name = table_format(table, "%s (%u)", name, ++first->namesakes + 1);
        row->path = join_path(table, row->parent, row->name);
    }
    id_index_add(&table->store->by_path, hash_path(row->path), (uint32_t)table->row_count);
}

static struct table_window inherit_window(struct table *table, const struct table_window *own)
{
    const bool same_scope = !own->scope || strcmp(own->scope, table->window.scope) == 0;
    return (struct table_window){.length = own->length ? own->length : table->window.length,
                                 .rate = own->rate > 0 ? own->rate : table->window.rate,
                                 .scope = same_scope ? table->window.scope : keep(table, own->scope)};
}

struct table_row *table_add_row(struct table *table, const struct table_row *head)
{
    mem_reserve(&table->rows, &table->store->row_capacity, table->row_count + 1, sizeof(struct table_row *));
    struct table_row *row = take(table, sizeof *row);
    struct table_cell *cells = take(table, table->column_count * sizeof *cells);
    *row = *head;
    if (row->parent && row->parent->depth == TABLE_MAX_DEPTH)
        row->parent = row->parent->parent;
    const char *name = keep(table, head->name);
    name_row(table, row, name);
    row->label = head->label && head->label != head->name ? keep(table, head->label) : name;
    row->note = keep(table, head->note);
    row->link = keep(table, head->link);
    row->window = inherit_window(table, &head->window);
    row->index = (uint32_t)table->row_count;
    row->depth = row->parent ? row->parent->depth + 1 : 0;
    row->cells = cells;
    row->table = table;
    for (size_t i = 0; i < table->column_count; i++)
        cells[i] =
            (struct table_cell){.type = table->columns[i].type == TABLE_BY_ROW ? row->type : table->columns[i].type};
    return table->rows[table->row_count++] = row;
}

static void set_number(struct table_row *row, size_t column, double value, enum table_state state)
{
    if (column >= row->table->column_count)
        return;
    struct table_cell *cell = &row->cells[column];
    const bool known = isfinite(value) && value != (double)INT64_MIN && cell->type != TABLE_TEXT;
    cell->state = known ? state : TABLE_UNAVAILABLE;
    cell->value = known ? value : 0;
}

void table_set(struct table_row *row, size_t column, double value)
{
    set_number(row, column, value, TABLE_EXACT);
}

void table_estimate(struct table_row *row, size_t column, double value)
{
    set_number(row, column, value, TABLE_ESTIMATE);
}

void table_set_text(struct table_row *row, size_t column, const char *text)
{
    if (!text)
        table_set(row, column, NAN);
    else if (column < row->table->column_count)
        row->cells[column] = (struct table_cell){TABLE_EXACT, TABLE_TEXT, .text = keep(row->table, text)};
}

void table_set_series(struct table *table, const struct table_series *series)
{
    if (series->count == 0)
        return;
    double *values = take(table, series->count * sizeof *values);
    table->series = *series;
    table->series.title = keep(table, series->title);
    table->series.values = memcpy(values, series->values, series->count * sizeof *values);
}

static void copy_row(struct table *table, const struct table_row *from)
{
    struct table_row head = *from;
    head.parent = from->parent ? table->rows[from->parent->index] : NULL;
    struct table_row *row = table_add_row(table, &head);
    for (size_t i = 0; i < table->column_count; i++) {
        row->cells[i] = from->cells[i];
        if (table_cell_is_known(&from->cells[i]) && from->cells[i].type == TABLE_TEXT)
            row->cells[i].text = keep(table, from->cells[i].text);
    }
}

struct table *tables_add_copy(struct tables *tables, const struct table *from)
{
    struct table *table = tables_add(tables, from);
    table->caption = keep(table, from->caption);
    table_set_series(table, &from->series);
    for (size_t i = 0; i < from->row_count; i++)
        copy_row(table, from->rows[i]);
    return table;
}

void tables_copy(struct tables *to, const struct tables *from)
{
    tables_reset(to);
    for (size_t i = 0; i < from->count; i++)
        tables_add_copy(to, from->items[i]);
}

const struct table *tables_find(const struct tables *tables, const char *name, const char *subject)
{
    for (size_t i = 0; i < tables->count; i++)
        if (strcmp(tables->items[i]->name, name) == 0 && strcmp(tables->items[i]->subject, subject) == 0)
            return tables->items[i];
    return NULL;
}

const struct table_row *table_find_row(const struct table *table, const char *path)
{
    return table ? find_row(table, path) : NULL;
}

const struct table_cell *table_find_cell(const struct table *table, const char *path, const char *column)
{
    const struct table_row *row = table_find_row(table, path);
    for (size_t i = 0; row && i < table->column_count; i++)
        if (strcmp(table->columns[i].name, column) == 0)
            return &row->cells[i];
    return NULL;
}

bool table_has_stem(const struct table *table, const char *stem)
{
    const size_t length = strlen(stem);
    return strncmp(table->name, stem, length) == 0 && (!table->name[length] || table->name[length] == '_');
}

size_t tables_size(const struct tables *tables)
{
    enum { USUAL_TABLE = 4096, USUAL_TEXTS = 128 };
    size_t size = 0;
    for (size_t i = 0; i < tables->count; i++) {
        const struct table *table = tables->items[i];
        size += USUAL_TABLE + table->series.count * sizeof(double) +
                table->row_count *
                    (sizeof(struct table_row) + table->column_count * sizeof(struct table_cell) + USUAL_TEXTS);
    }
    return size;
}
