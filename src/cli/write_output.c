#include "cli/write_output.h"

#include "base/file.h"
#include "base/same_file.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool put(const struct buffer *text, FILE *file)
{
    return text->size == 0 || fwrite(text->bytes, text->size, 1, file) == 1;
}

static int write_in_place(const struct buffer *text, const char *path)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return errno;
    const bool written = put(text, file);
    return fclose(file) == 0 && written ? 0 : errno;
}

FILE *write_output_stream_of(const struct stat *file)
{
    return is_open_on(STDOUT_FILENO, file) ? stdout : is_open_on(STDERR_FILENO, file) ? stderr : NULL;
}

/* A link is followed, and only a regular file is replaced. Opening /dev/stdout anew would empty the file behind it. */
static int write_file(const struct buffer *text, const char *path)
{
    struct stat status;
    char real[PATH_MAX];
    if (lstat(path, &status) != 0)
        return file_replace(path, text);
    FILE *stream = stat(path, &status) == 0 ? write_output_stream_of(&status) : NULL;
    if (stream)
        return put(text, stream) && fflush(stream) == 0 ? 0 : errno;
    if (!realpath(path, real) || stat(real, &status) != 0 || !S_ISREG(status.st_mode))
        return write_in_place(text, path);
    return access(real, W_OK) == 0 ? file_replace(real, text) : errno;
}

bool write_output(const struct buffer *text, const char *path, struct error *error)
{
    if (!path || strcmp(path, "-") == 0) {
        put(text, stdout);
        return true;
    }
    const int code = write_file(text, path);
    return code == 0 || file_error(error, path, code);
}
