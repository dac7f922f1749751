/* For a build without libdw. */
#include "symbols/lines.h"

struct lines *lines_open(const struct elf_file *file)
{
    (void)file;
    return NULL;
}

void lines_close(struct lines *lines)
{
    (void)lines;
}

const char *lines_find(struct lines *lines, uint64_t address, uint32_t *line)
{
    (void)lines, (void)address;
    *line = 0;
    return NULL;
}
