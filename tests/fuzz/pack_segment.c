/* Usage: pack_segment <SEGMENT >SEED
 * A segment is a huge sparse file. This closes up its sections, which leaves a few KiB in which every byte matters. */
#include "wire/layout.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool read_at(void *bytes, size_t size, uint64_t offset)
{
    return pread(STDIN_FILENO, bytes, size, (off_t)offset) == (ssize_t)size;
}

int main(void)
{
    static char body[1 << 20];
    struct wire_header original;
    size_t used = 0;
    if (!read_at(&original, sizeof original, 0))
        return EXIT_FAILURE;
    struct wire_header header = original;
    for (uint32_t id = 0; id < WIRE_SECTION_COUNT; id++) {
        struct wire_section *section = &header.sections[id];
        const size_t size = (size_t)section->count * section->stride;
        const size_t packed = section->packed < section->count ? (size_t)section->packed * section->stride : size;
        if (size > sizeof body - used || !read_at(body + used, packed, wire_packed_offset(original.sections, id)) ||
            !read_at(body + used + packed, size - packed, section->offset + packed))
            return EXIT_FAILURE;
        section->offset = sizeof header + used;
        section->capacity = section->count;
        section->packed = 0;
        used += size;
    }
    return fwrite(&header, sizeof header, 1, stdout) == 1 && fwrite(body, used, 1, stdout) == 1 ? EXIT_SUCCESS
                                                                                                : EXIT_FAILURE;
}
