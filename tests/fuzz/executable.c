/* Any bytes as the file of a program that is about to be started. */
#include "base/executable.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const uint8_t *file;
static size_t file_size;

static bool read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    (void)fd;
    return offset <= file_size && size <= file_size - offset && memcpy(bytes, file + offset, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    file = data;
    file_size = size;
    executable_kind("program", -1, read_at);
    return 0;
}
