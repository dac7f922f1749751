/* Plain libdw, and not libdwfl, which may ask a debuginfod server. */
#include "symbols/lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { DEEPEST_SCOPE = 64 };

struct lines {
    int fd;
    Dwarf *dwarf;
};

struct lines *lines_open(const struct elf_file *file)
{
    struct lines *lines = elf_file_section(file, ".debug_line") ? malloc(sizeof *lines) : NULL;
    if (!lines)
        return NULL;
    lines->fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
    lines->dwarf = lines->fd >= 0 ? dwarf_begin(lines->fd, DWARF_C_READ) : NULL;
    if (lines->dwarf)
        return lines;
    lines_close(lines);
    return NULL;
}

void lines_close(struct lines *lines)
{
    if (!lines)
        return;
    dwarf_end(lines->dwarf);
    if (lines->fd >= 0)
        close(lines->fd);
    free(lines);
}

/* clang writes no index of addresses unless it is asked to. */
static bool find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *unit)
{
    if (dwarf_addrdie(dwarf, address, unit))
        return true;
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, NULL, unit, NULL) == 0;)
        if (dwarf_haspc(unit, address) > 0)
            return true;
    return false;
}

/* The outermost inlined call that holds the address. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_SCOPE */
static bool find_inlined_call(Dwarf_Die *scope, uint64_t address, int depth, Dwarf_Die *call)
{
    Dwarf_Die child;
    if (depth == DEEPEST_SCOPE || dwarf_child(scope, &child) != 0)
        return false;
    do {
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_namespace && find_inlined_call(&child, address, depth + 1, call))
            return true;
        if ((tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
            dwarf_haspc(&child, address) > 0) {
            *call = child;
            return tag == DW_TAG_inlined_subroutine || find_inlined_call(&child, address, depth + 1, call);
        }
    } while (dwarf_siblingof(&child, &child) == 0);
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

const char *lines_find(struct lines *lines, uint64_t address, uint32_t *line)
{
    Dwarf_Die unit, call;
    *line = 0;
    if (!find_unit(lines->dwarf, address, &unit))
        return NULL;
    if (find_inlined_call(&unit, address, 0, &call))
        return place_of_call(&unit, &call, line);
    Dwarf_Line *row = dwarf_getsrc_die(&unit, address);
    int number = 0;
    if (!row || dwarf_lineno(row, &number) != 0 || number <= 0)
        return NULL;
    *line = (uint32_t)number;
    return dwarf_linesrc(row, NULL, NULL);
}
