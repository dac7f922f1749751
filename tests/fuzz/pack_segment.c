/* Usage: pack_segment <SEGMENT >SEED
 * A segment is a huge sparse file. This closes up its sections, which leaves a few KiB in which every byte matters. */
#include "wire/layout.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(void)
{
    static char body[1 << 20];
    struct wire_header header;
    size_t used = 0;
    if (pread(STDIN_FILENO, &header, sizeof header, 0) != sizeof header)
        return EXIT_FAILURE;
    for (struct wire_section *section = header.sections; section < header.sections + WIRE_SECTION_COUNT; section++) {
        const size_t size = (size_t)section->count * section->stride;
        if (size > sizeof body - used ||
            pread(STDIN_FILENO, body + used, size, (off_t)section->offset) != (ssize_t)size)
            return EXIT_FAILURE;
        section->offset = sizeof header + used;
        section->capacity = section->count;
        used += size;
    }
    return fwrite(&header, sizeof header, 1, stdout) == 1 && fwrite(body, used, 1, stdout) == 1 ? EXIT_SUCCESS
                                                                                                : EXIT_FAILURE;
}
