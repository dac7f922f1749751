#include "recording/read/recording_file.h"

#include "base/bounds.h"
#include "base/hash.h"
#include "base/xalloc.h"
#include "recording/format.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_FILE_SIZE (INT64_C(4) << 30)

enum { READ_AHEAD = 256 << 10 };

bool recording_file_changed(const struct recording_file *file, struct error *error)
{
    return error_set(error, "%s was changed while it was open; open it again", file->path);
}

/* Where the byte at that offset lies in the file, and how many follow it there. */
static struct extent locate(const struct recording_file *file, int64_t offset)
{
    if (!file->extents)
        return (struct extent){offset, INT64_MAX, offset};
    size_t low = 0;
    for (size_t high = file->extent_count; high - low > 1;) {
        const size_t middle = low + (high - low) / 2;
        *(file->extents[middle].start <= offset ? &low : &high) = middle;
    }
    const struct extent *found = &file->extents[low];
    return (struct extent){offset, found->end, found->offset + offset - found->start};
}

bool recording_file_damaged(const struct recording_file *file, int64_t offset, struct error *error)
{
    offset = locate(file, offset).offset;
    if (!file->has_snapshot)
        return error_set(error, "%s is damaged at byte %" PRId64 ", before its first moment; copy or record it again",
                         file->path, offset);
    return error_set(
        error, "%s is damaged at byte %" PRId64 "; copy it again, or keep what comes before with 'head -c %" PRId64 "'",
        file->path, offset, offset);
}

/* Bytes that lie within the file's size. They last until the next call. */
static const uint8_t *fetch(struct recording_file *file, int64_t offset, size_t size, struct error *error)
{
    const int64_t skip = offset - file->window_offset;
    if (file->window && skip >= 0 && (uint64_t)skip + size <= file->window_size)
        return file->window + skip;

    const size_t wanted = (size_t)larger((int64_t)size, smaller(READ_AHEAD, locate(file, offset).end - offset));
    file->window_offset = offset;
    file->window_size = 0;
    memset(file->verified, 0, sizeof file->verified);
    XRESERVE(file->window, file->window_capacity, wanted);
    while (file->window_size < size) {
        const size_t have = file->window_size;
        const struct extent next = locate(file, offset + (int64_t)have);
        const int64_t length = smaller((int64_t)(wanted - have), next.end - next.start);
        const ssize_t got = pread(file->fd, file->window + have, (size_t)length, next.offset);
        if (got > 0) {
            file->window_size += (size_t)got;
        } else if (got == 0) {
            recording_file_changed(file, error);
            return NULL;
        } else if (errno != EINTR) {
            error_set(error, "cannot read %s: %s", file->path, strerror(errno));
            return NULL;
        }
    }
    return file->window;
}

/* Gives READ_END if only zeros follow, which is what a loss of power leaves of the last writes. */
static enum read_result bad_header(struct recording_file *file, int64_t offset, struct error *error)
{
    for (int64_t at = offset; at < file->size; at++) {
        const uint8_t *byte = fetch(file, at, 1, error);
        if (byte && *byte == 0)
            continue;
        if (byte)
            recording_file_damaged(file, offset, error);
        return READ_FAILED;
    }
    return READ_END;
}

/* A record's content, with the hash that its header wants and the hash so far. */
struct content {
    const uint8_t *bytes;
    uint32_t size, wanted, hash;
};

/* The record that follows, if all of it is in the window; or else `content` again. */
static struct content next_content(const struct recording_file *file, struct content content)
{
    struct record_header header;
    const uint8_t *at = content.bytes + content.size;
    const size_t left = (size_t)(file->window + file->window_size - at);
    if (left < sizeof header)
        return content;
    memcpy(&header, at, sizeof header);
    return header.size > left - sizeof header
               ? content
               : (struct content){at + sizeof header, header.size, header.content_hash, HASH_START};
}

/* Each byte of a hash waits for the one before, so a processor does four side by side in the time of one. That halves
 * the time to open a long file. */
static void check_ahead(struct recording_file *file, struct content first)
{
    struct content contents[RECORDING_CHECKED_AT_ONCE];
    uint32_t shortest = UINT32_MAX;
    for (size_t i = 0; i < RECORDING_CHECKED_AT_ONCE; i++) {
        contents[i] = i == 0 ? first : next_content(file, contents[i - 1]);
        shortest = contents[i].size < shortest ? contents[i].size : shortest;
    }
    for (size_t at = 0; at < shortest; at++)
#pragma GCC unroll 4
        for (size_t i = 0; i < RECORDING_CHECKED_AT_ONCE; i++)
            contents[i].hash = hash_more(contents[i].hash, contents[i].bytes + at, 1);
    for (size_t i = 0; i < RECORDING_CHECKED_AT_ONCE; i++) {
        const struct content *content = &contents[i];
        const bool verified =
            hash_more(content->hash, content->bytes + shortest, content->size - shortest) == content->wanted;
        file->verified[i] = verified ? file->window_offset + (content->bytes - file->window) : 0;
    }
}

static bool is_intact(struct recording_file *file, int64_t offset, const uint8_t *bytes,
                      const struct record_header *header)
{
    for (size_t i = 0; i < RECORDING_CHECKED_AT_ONCE; i++)
        if (file->verified[i] == offset)
            return true;
    check_ahead(file, (struct content){bytes, header->size, header->content_hash, HASH_START});
    return file->verified[0] == offset;
}

static enum read_result read_header(struct recording_file *file, int64_t offset, struct record_header *header,
                                    struct error *error)
{
    const int64_t start = offset + (int64_t)sizeof *header;
    if (start > file->size)
        return READ_END;
    const uint8_t *bytes = fetch(file, offset, sizeof *header, error);
    if (!bytes)
        return READ_FAILED;
    memcpy(header, bytes, sizeof *header);
    if (header->header_hash != record_header_hash(header) || header->size > RECORDING_MAX_RECORD)
        return bad_header(file, offset, error);
    return header->size > file->size - start ? READ_END : READ_OK;
}

enum read_result recording_file_skim(struct recording_file *file, int64_t offset, struct record *record,
                                     struct error *error)
{
    struct record_header header;
    const enum read_result result = read_header(file, offset, &header, error);
    if (result == READ_OK)
        *record = (struct record){
            .offset = offset, .end = offset + (int64_t)sizeof header + header.size, .type = header.type};
    return result;
}

enum read_result recording_file_read(struct recording_file *file, int64_t offset, struct record *record,
                                     struct error *error)
{
    struct record_header header;
    const enum read_result result = read_header(file, offset, &header, error);
    if (result != READ_OK)
        return result;
    const int64_t start = offset + (int64_t)sizeof header;
    const uint8_t *bytes = fetch(file, start, header.size, error);
    if (!bytes)
        return READ_FAILED;
    *record = (struct record){offset, start + header.size, header.type, {.at = bytes, .end = bytes + header.size}};
    if (is_intact(file, start, bytes, &header))
        return READ_OK;
    recording_file_damaged(file, offset, error);
    return READ_FAILED;
}

bool recording_file_no_snapshot(const struct recording_file *file, struct error *error)
{
    return error_set(error, "%s ends before its first whole moment; copy or record it again", file->path);
}

bool recording_file_check_header(struct recording_file *file, struct error *error)
{
    struct recording_header header;
    if (file->size < (int64_t)sizeof header)
        return recording_file_no_snapshot(file, error);
    const uint8_t *bytes = fetch(file, 0, sizeof header, error);
    if (!bytes)
        return false;
    memcpy(&header, bytes, sizeof header);
    if (!recording_has_magic(bytes, sizeof header) || header.version == 0)
        return recording_file_damaged(file, 0, error);
    if (header.version > RECORDING_VERSION)
        return error_set(error,
                         "%s is a recording of version %" PRIu32
                         ", and this llmtop reads up to version %d; use a newer llmtop",
                         file->path, header.version, RECORDING_VERSION);
    file->version = header.version;
    return true;
}

bool recording_file_check_size(const struct recording_file *file, struct error *error)
{
    return file->size <= MAX_FILE_SIZE ||
           error_set(error, "%s is larger than 4 GiB; keep its start with 'head -c 4G'", file->path);
}

void recording_file_narrow(struct recording_file *file, const struct extent *extents, size_t count)
{
    free(file->window);
    file->window = NULL;
    file->window_size = file->window_capacity = 0;
    file->extents = extents;
    file->extent_count = count;
    file->size = extents[count - 1].end;
}

void recording_file_close(struct recording_file *file)
{
    close(file->fd);
    free(file->window);
}
