/* Single calls of scopes, each with its own times: the detail behind a timing (timing.h), whose paths they refer to.
 * Text is safe text, and belongs to the list. A zeroed list is empty. One thread at a time. */
#ifndef FRAMES_SPAN_LIST_H
#define FRAMES_SPAN_LIST_H

#include "base/error.h"
#include "frames/timing.h"

struct span {
    int64_t begin, end; /* 0 <= begin <= end */
    int64_t ordinal;    /* how many scopes ended on its track before it, so a jump tells how many are missing */
    uint16_t track, path;
    bool running; /* it has not ended, so its times are the best that is known, and it has no ordinal */

    /* Of a command. */
    uint16_t queue_track, queue_path; /* 0 for an unknown track, and for outside every scope */
    int64_t queued;                   /* at most `begin`; 0 if unknown */
    const char *detail;               /* never NULL */
};

static_assert(WIRE_MAX_PATHS <= UINT16_MAX + 1 && WIRE_MAX_TRACKS <= UINT16_MAX + 1, "the ids fit");

struct span_track {
    const char *thread; /* its latest name, or NULL */
    int64_t ended;      /* scopes that are known to have ended there, in the list or not */
};

struct span_list {
    int64_t started; /* as in the timing */
    struct span *items;
    size_t count, capacity;
    struct span_track tracks[WIRE_MAX_TRACKS];
    struct string_arena *text;
    struct error damage; /* why some spans could not be read, or "" */
};

/* Empties the list if its spans are of another program image. */
void span_list_set_image(struct span_list *list, int64_t started);
void span_list_free(struct span_list *list);

/* These copy the text. */
void span_list_add(struct span_list *list, const struct span *span);
void span_list_name(struct span_list *list, uint32_t track, const char *thread);

/* Drops all but the `most` spans that ended last, and frees the text of every span that has left the list. */
void span_list_trim(struct span_list *list, size_t most);

/* By track, and there in the order in which they ended. */
void span_list_sort(struct span_list *list);

/* How many scopes have ended and are not in the list. */
int64_t span_list_missing(const struct span_list *list);

#endif
