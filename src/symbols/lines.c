/* Plain libdw, and not libdwfl, which would ask a debuginfod server on whatever thread calls it. */
#include "symbols/lines.h"

#include "base/xalloc.h"
#include "symbols/unpack.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEEPEST_SCOPE = 64 };

struct span {
    Dwarf_Addr start, end;
    Dwarf_Die entry;
    size_t unit;
};

/* Ranges of addresses by start, each with the entry that it belongs to. libdw's own searches are linear, or need an
 * index that clang does not write. */
struct spans {
    struct span *items;
    size_t count, capacity;
    bool ready;
};

struct lines {
    pthread_mutex_t lock; /* for searches, which fill libdw's tables and ours */
    int fd;
    struct stat opened;
    Elf *elf;
    struct elf_mapping mapping;
    struct unpacked unpacked;
    Dwarf *dwarf;
    struct spans units;
    struct spans *functions; /* by unit */
    size_t unit_capacity;
};

/* Mapped, unlike the file itself, as DWARF may run to gigabytes of which little is needed. libdw finds a
 * .dwo or dwz file by the folder of a descriptor, so it gets one wherever it can. */
static bool begin(struct lines *lines, const struct elf_file *file)
{
    lines->fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
    if (lines->fd < 0 || fstat(lines->fd, &lines->opened) != 0)
        return false;
    lines->elf =
        file->range.offset > 0 ? elf_file_map(file, &lines->mapping) : elf_begin(lines->fd, ELF_C_READ_MMAP, NULL);
    if (!lines->elf)
        return false;
    unpack_zstd_sections(&lines->unpacked, lines->elf);
    lines->dwarf = dwarf_begin_elf(lines->elf, DWARF_C_READ, NULL);
    return lines->dwarf != NULL;
}

struct lines *lines_open(const struct elf_file *file)
{
    if (!elf_find_section(file->elf, ".debug_line", NULL) && !elf_find_section(file->elf, ".zdebug_line", NULL))
        return NULL;
    struct lines *lines = xalloc(1, sizeof *lines);
    pthread_mutex_init(&lines->lock, NULL);
    if (begin(lines, file))
        return lines;
    lines_close(lines);
    return NULL;
}

void lines_close(struct lines *lines)
{
    if (!lines)
        return;
    for (size_t i = 0; i < lines->unit_capacity; i++)
        free(lines->functions[i].items);
    free(lines->functions);
    free(lines->units.items);
    dwarf_end(lines->dwarf);
    elf_end(lines->elf);
    elf_file_unmap(&lines->mapping);
    unpacked_free(&lines->unpacked);
    if (lines->fd >= 0)
        close(lines->fd);
    free(lines);
}

/* Code that the linker dropped keeps its entries, at address 0. */
static void add_spans(struct spans *spans, Dwarf_Die *entry, size_t unit)
{
    struct span span = {.entry = *entry, .unit = unit};
    Dwarf_Addr base = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &span.start, &span.end)) > 0;) {
        if (span.start == 0 || span.start >= span.end)
            continue;
        XRESERVE(spans->items, spans->capacity, spans->count + 1);
        spans->items[spans->count++] = span;
    }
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
    for (size_t unit = 0; dwarf_get_units(lines->dwarf, at, &at, NULL, &type, &entry, NULL) == 0; unit++) {
        XRESERVE(lines->functions, lines->unit_capacity, unit + 1);
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            add_spans(&lines->units, &entry, unit);
    }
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

static struct span *find_unit(struct lines *lines, uint64_t address)
{
    if (!is_unchanged(lines))
        return NULL;
    if (!lines->units.ready)
        list_units(lines);
    return find_span(&lines->units, address);
}

/* With split DWARF the file has only a skeleton of the unit, and the rest is in a .dwo file, if that is at hand. */
static struct span *find_function(struct lines *lines, const struct span *unit, uint64_t address)
{
    struct spans *functions = &lines->functions[unit->unit];
    if (!functions->ready) {
        Dwarf_Die own = unit->entry, split = {0};
        dwarf_cu_info(own.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
        list_functions(functions, split.addr ? &split : &own, 0);
    }
    return find_span(functions, address);
}

static struct function_range describe_function(struct lines *lines, uint64_t address)
{
    static const unsigned kinds_of_name[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    const struct span *unit = find_unit(lines, address);
    struct span *function = unit ? find_function(lines, unit, address) : NULL;
    if (!function)
        return (struct function_range){0};
    struct function_range range = {.start = function->start, .size = function->end - function->start};
    Dwarf_Attribute name;
    for (size_t i = 0; i < COUNT_OF(kinds_of_name) && !range.symbol; i++)
        range.symbol = dwarf_formstring(dwarf_attr_integrate(&function->entry, kinds_of_name[i], &name));
    return range;
}

struct function_range lines_function(struct lines *lines, uint64_t address)
{
    pthread_mutex_lock(&lines->lock);
    const struct function_range range = describe_function(lines, address);
    pthread_mutex_unlock(&lines->lock);
    return range;
}

static const char *find_place(struct lines *lines, uint64_t address, uint32_t *line)
{
    *line = 0;
    struct span *unit = find_unit(lines, address);
    if (!unit)
        return NULL;
    const struct span *function = find_function(lines, unit, address);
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

const char *lines_find(struct lines *lines, uint64_t address, uint32_t *line)
{
    pthread_mutex_lock(&lines->lock);
    const char *file = find_place(lines, address, line);
    pthread_mutex_unlock(&lines->lock);
    return file;
}
