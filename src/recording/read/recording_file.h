/* Reads a recording's file as whole records, and verifies their checksums. For a member of a run it shows that member's
 * records alone, as if they were all of the file, and offsets count only those. One thread at a time. */
#ifndef RECORDING_READ_RECORDING_FILE_H
#define RECORDING_READ_RECORDING_FILE_H

#include "base/varint.h"
#include "source/source.h"

enum { RECORDING_CHECKED_AT_ONCE = 4 };

/* The bytes from `start` to `end`, as a member counts them, lie at `offset` in the file. */
struct extent {
    int64_t start, end, offset;
};

struct recording_file {
    int fd;
    char path[256]; /* for messages */
    int64_t size;   /* when it was opened */
    uint32_t version;
    const struct extent *extents; /* in order and without gaps; NULL for the whole file */
    size_t extent_count;
    bool has_snapshot; /* the caller has decoded one, so what lies before any damage is worth keeping */

    uint8_t *window; /* onto the file */
    size_t window_size, window_capacity;
    int64_t window_offset;
    int64_t verified[RECORDING_CHECKED_AT_ONCE]; /* offsets of contents in the window with good checksums, or 0 */
};

struct record {
    int64_t offset, end;
    uint32_t type;
    struct varint_reader content;
};

bool recording_file_check_header(struct recording_file *file, struct error *error);
bool recording_file_check_size(const struct recording_file *file, struct error *error);
void recording_file_close(struct recording_file *file);

/* READ_END says that no whole record lies there. The content lasts until the next read. */
enum read_result recording_file_read(struct recording_file *file, int64_t offset, struct record *record,
                                     struct error *error);

/* The same without the content, which is neither read nor verified. */
enum read_result recording_file_skim(struct recording_file *file, int64_t offset, struct record *record,
                                     struct error *error);

/* From now on it shows these extents, which must outlast it. */
void recording_file_narrow(struct recording_file *file, const struct extent *extents, size_t count);

/* Each sets the error, and returns false. */
bool recording_file_damaged(const struct recording_file *file, int64_t offset, struct error *error);
bool recording_file_changed(const struct recording_file *file, struct error *error);
bool recording_file_no_snapshot(const struct recording_file *file, struct error *error);

#endif
