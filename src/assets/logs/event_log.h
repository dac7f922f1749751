/* Follows one asset event log as it grows, is emptied or is replaced. It may be in any encoding of text_decode.h, with
 * any line ending. One thread at a time. */
#ifndef ASSETS_LOGS_EVENT_LOG_H
#define ASSETS_LOGS_EVENT_LOG_H

#include "assets/demand_store.h"
#include "base/text.h"
#include "base/text_decode.h"

enum { LOG_REPORTED_LINES = 3, LOG_NUMBERED_LINES = 20, EVENT_LOG_MAX_WARNINGS = LOG_REPORTED_LINES + 3 };

/* How far the file has been read, and its bad lines. */
struct log_reading {
    int64_t offset;
    struct text_decoder decoder;
    bool after_return;
    size_t lines, good_lines, bad_lines;
    size_t pending_size; /* of the line that has no end yet; it may be more than was kept */
    struct error reported[LOG_REPORTED_LINES];
    size_t further[LOG_NUMBERED_LINES]; /* the numbers of the next bad lines */
    struct error unfinished;            /* about a last line with no end; else empty */
};

struct event_log {
    int fd;
    bool is_pipe;
    char *path;
    char name[160]; /* for messages */
    struct log_reading reading;
    char *pending;
    size_t pending_capacity;
    struct error problem; /* the last update's; else empty */
};

/* Takes the descriptor, also on failure, and reads all that is there: a pipe to its end. It fails if the file has bad
 * lines and no good one. `progress` may be NULL. */
bool event_log_open(struct event_log *file, int fd, const char *path, struct demand_store *store,
                    void (*progress)(const char *path, double fraction), struct error *error);
void event_log_close(struct event_log *file);

/* Reads what is new, and returns whether there was anything. */
bool event_log_update(struct event_log *file, struct demand_store *store);

/* Returns their number. */
size_t event_log_warnings(const struct event_log *file, struct error warnings[EVENT_LOG_MAX_WARNINGS]);

bool event_log_recognises(const uint8_t *first_bytes, size_t size);

#endif
