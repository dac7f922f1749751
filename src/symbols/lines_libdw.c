/* Plain libdw, and not libdwfl, which may ask a debuginfod server. */
#include "symbols/lines.h"

#include "base/mem.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEEPEST_SCOPE = 64 };

/* Ranges of addresses by start, each with the entry that it belongs to. libdw's own searches are linear, or need an
 * index that clang does not write. */
struct spans {
    struct span {
        Dwarf_Addr start, end;
        Dwarf_Die entry;
        size_t unit;
    } * items;
    size_t count, capacity;
    bool ready;
};

struct lines {
    int fd;
    struct stat opened;
    Dwarf *dwarf;
    struct spans units;
    struct spans *functions; /* by unit */
    size_t unit_capacity;
};

struct lines *lines_open(const struct elf_file *file)
{
    struct lines *lines = elf_file_section(file, ".debug_line") ? mem_new(sizeof *lines) : NULL;
    if (!lines)
        return NULL;
    lines->fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
    lines->dwarf =
        lines->fd >= 0 && fstat(lines->fd, &lines->opened) == 0 ? dwarf_begin(lines->fd, DWARF_C_READ) : NULL;
    if (lines->dwarf)
        return lines;
    lines_close(lines);
    return NULL;
}

void lines_close(struct lines *lines)
{
    if (!lines)
        return;
    for (size_t i = 0; i < lines->unit_capacity; i++)
        mem_free(lines->functions[i].items);
    mem_free(lines->functions);
    mem_free(lines->units.items);
    dwarf_end(lines->dwarf);
    if (lines->fd >= 0)
        close(lines->fd);
    mem_free(lines);
}

/* Code that the linker dropped keeps its entries, at address 0. */
static void add_spans(struct spans *spans, Dwarf_Die *entry, size_t unit)
{
    struct span span = {.entry = *entry, .unit = unit};
    Dwarf_Addr base = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &span.start, &span.end)) > 0;)
        if (span.start > 0 && span.start < span.end && MEM_RESERVE(spans->items, spans->capacity, spans->count + 1))
            spans->items[spans->count++] = span;
}

static int compare_spans(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static int compare_address(const void *key, const void *item)
{
    const Dwarf_Addr address = *(const Dwarf_Addr *)key;
    const struct span *span = item;
    return (address >= span->end) - (address < span->start);
}

static struct span *find_span(struct spans *spans, Dwarf_Addr address)
{
    if (!spans->ready && spans->count > 0)
        qsort(spans->items, spans->count, sizeof *spans->items, compare_spans);
    spans->ready = true;
    return spans->count > 0 ? bsearch(&address, spans->items, spans->count, sizeof *spans->items, compare_address)
                            : NULL;
}

static void list_units(struct lines *lines)
{
    Dwarf_Die entry;
    Dwarf_CU *at = NULL;
    uint8_t type = 0;
    for (size_t unit = 0; dwarf_get_units(lines->dwarf, at, &at, NULL, &type, &entry, NULL) == 0; unit++)
        if ((type == DW_UT_compile || type == DW_UT_skeleton) &&
            MEM_RESERVE(lines->functions, lines->unit_capacity, unit + 1))
            add_spans(&lines->units, &entry, unit);
}

/* A lambda's function lies inside its class, inside the function that made it. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_SCOPE */
static void list_functions(struct spans *functions, Dwarf_Die *scope, int depth)
{
    Dwarf_Die child;
    if (depth == DEEPEST_SCOPE || dwarf_child(scope, &child) != 0)
        return;
    do {
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram)
            add_spans(functions, &child, 0);
        if (tag != DW_TAG_inlined_subroutine)
            list_functions(functions, &child, depth + 1);
    } while (dwarf_siblingof(&child, &child) == 0);
}

/* The outermost inlined call in the function that holds the address. */
static bool find_inlined_call(Dwarf_Die function, Dwarf_Addr address, Dwarf_Die *call)
{
    for (int status = dwarf_child(&function, call); status == 0;) {
        const int tag = dwarf_tag(call);
        const bool holds =
            (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) && dwarf_haspc(call, address) > 0;
        if (holds && tag == DW_TAG_inlined_subroutine)
            return true;
        status = holds ? dwarf_child(call, call) : dwarf_siblingof(call, call);
    }
    return false;
}

static const char *place_of_call(Dwarf_Die *unit, Dwarf_Die *call, uint32_t *line)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file = 0, number = 0;
    Dwarf_Files *files = NULL;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &number) != 0 ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return NULL;
    *line = (uint32_t)number;
    return dwarf_filesrc(files, file, NULL, NULL);
}

/* libdw maps the file, so one that has been copied over would give wrong lines or SIGBUS. */
static bool is_unchanged(const struct lines *lines)
{
    struct stat now;
    return fstat(lines->fd, &now) == 0 && now.st_size == lines->opened.st_size &&
           now.st_mtim.tv_sec == lines->opened.st_mtim.tv_sec && now.st_mtim.tv_nsec == lines->opened.st_mtim.tv_nsec;
}

const char *lines_find(struct lines *lines, uint64_t address, uint32_t *line)
{
    *line = 0;
    if (!is_unchanged(lines))
        return NULL;
    if (!lines->units.ready)
        list_units(lines);
    struct span *unit = find_span(&lines->units, address);
    if (!unit)
        return NULL;
    struct spans *functions = &lines->functions[unit->unit];
    if (!functions->ready)
        list_functions(functions, &unit->entry, 0);
    const struct span *function = find_span(functions, address);
    Dwarf_Die call;
    if (function && find_inlined_call(function->entry, address, &call))
        return place_of_call(&unit->entry, &call, line);

    Dwarf_Line *row = dwarf_getsrc_die(&unit->entry, address);
    int number = 0;
    if (!row || dwarf_lineno(row, &number) != 0 || number <= 0)
        return NULL;
    *line = (uint32_t)number;
    return dwarf_linesrc(row, NULL, NULL);
}
