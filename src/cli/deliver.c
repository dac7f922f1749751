#include "cli/deliver.h"

#include "report/file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

bool deliver(const struct buffer *text, const char *path, struct error *error)
{
    if (text->failed)
        return file_error(error, path ? path : "-", ENOMEM);
    const bool to_file = path && strcmp(path, "-") != 0;
    FILE *file = to_file ? fopen(path, "we") : stdout;
    if (!file)
        return file_error(error, path, errno);
    const bool written = text->size == 0 || fwrite(text->bytes, text->size, 1, file) == 1;
    return !to_file || (fclose(file) == 0 && written) || file_error(error, path, errno);
}
