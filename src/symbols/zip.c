#include "symbols/zip.h"

#include "base/xalloc.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The three records of PKWARE's APPNOTE, section 4.3: their fixed sizes, and where their fields are. */
enum { END_SIZE = 22, END_DIRECTORY_SIZE = 12, END_DIRECTORY = 16, END_COMMENT_SIZE = 20 };
enum {
    ENTRY_SIZE = 46,
    ENTRY_METHOD = 10,
    ENTRY_FILE_SIZE = 20,
    ENTRY_NAME_SIZE = 28,
    ENTRY_EXTRA_SIZE = 30,
    ENTRY_COMMENT_SIZE = 32,
    ENTRY_HEADER = 42
};
enum { HEADER_SIZE = 30, HEADER_NAME_SIZE = 26, HEADER_EXTRA_SIZE = 28 };

#define END_SIGNATURE "PK\5\6"
#define ENTRY_SIGNATURE "PK\1\2"
#define HEADER_SIGNATURE "PK\3\4"

enum { METHOD_STORED = 0, LONGEST_END = END_SIZE + 0xffff, LARGEST_DIRECTORY = 64 << 20 };

static uint32_t get16(const uint8_t *at)
{
    return at[0] | (uint32_t)at[1] << 8;
}

static uint32_t get32(const uint8_t *at)
{
    return get16(at) | get16(at + 2) << 16;
}

static bool is_record(const uint8_t *at, const char *signature)
{
    return memcmp(at, signature, strlen(signature)) == 0;
}

/* The caller frees the bytes. NULL unless all are there. */
static uint8_t *read_range(int fd, struct file_range range)
{
    uint8_t *bytes = xresize(NULL, range.size);
    if (pread(fd, bytes, range.size, (off_t)range.offset) == (ssize_t)range.size)
        return bytes;
    free(bytes);
    return NULL;
}

/* The end record is followed by nothing but its comment. The range is empty if there is none. */
static struct file_range find_directory(int fd, uint64_t archive_size)
{
    if (archive_size < END_SIZE)
        return (struct file_range){0};
    const size_t size = archive_size < LONGEST_END ? archive_size : LONGEST_END;
    uint8_t *tail = read_range(fd, (struct file_range){archive_size - size, size});
    struct file_range directory = {0};
    for (size_t comment = 0; tail && directory.size == 0 && comment <= size - END_SIZE; comment++) {
        const uint8_t *end = tail + size - END_SIZE - comment;
        if (is_record(end, END_SIGNATURE) && get16(end + END_COMMENT_SIZE) == comment)
            directory = (struct file_range){get32(end + END_DIRECTORY), get32(end + END_DIRECTORY_SIZE)};
    }
    free(tail);
    return directory;
}

static const uint8_t *find_entry(const uint8_t *directory, size_t size, const char *name)
{
    const size_t length = strlen(name);
    for (size_t at = 0; at + ENTRY_SIZE + length <= size && is_record(directory + at, ENTRY_SIGNATURE);) {
        const uint8_t *entry = directory + at;
        const size_t name_size = get16(entry + ENTRY_NAME_SIZE);
        if (name_size == length && memcmp(entry + ENTRY_SIZE, name, length) == 0)
            return entry;
        at += ENTRY_SIZE + name_size + get16(entry + ENTRY_EXTRA_SIZE) + get16(entry + ENTRY_COMMENT_SIZE);
    }
    return NULL;
}

/* Only the file's own header tells how much padding zipalign has put before it. */
static bool locate(int fd, const uint8_t *entry, struct file_range *range)
{
    uint8_t header[HEADER_SIZE];
    const uint64_t start = get32(entry + ENTRY_HEADER);
    if (get16(entry + ENTRY_METHOD) != METHOD_STORED ||
        pread(fd, header, sizeof header, (off_t)start) != sizeof header || !is_record(header, HEADER_SIGNATURE))
        return false;
    range->offset = start + HEADER_SIZE + get16(header + HEADER_NAME_SIZE) + get16(header + HEADER_EXTRA_SIZE);
    range->size = get32(entry + ENTRY_FILE_SIZE);
    return true;
}

bool zip_find(int fd, const char *name, struct file_range *range)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return false;
    const struct file_range place = find_directory(fd, (uint64_t)status.st_size);
    uint8_t *directory = place.size <= LARGEST_DIRECTORY ? read_range(fd, place) : NULL;
    const uint8_t *entry = directory ? find_entry(directory, place.size, name) : NULL;
    const bool found = entry && locate(fd, entry, range);
    free(directory);
    return found && range->size > 0 && range->offset + range->size <= place.offset;
}
