/* Which frames a capture of every frame has accounted for, and how many it has lost: the ring of samples may wrap
 * before it is read. Frames are numbered anew after an exec. A zeroed cursor is before the first frame. One thread at a
 * time. */
#ifndef EXPORT_FRAME_CURSOR_H
#define EXPORT_FRAME_CURSOR_H

#include "snapshot/snapshot.h"

struct frame_cursor {
    int64_t since;   /* samples up to this time are written, or came before the capture began */
    int64_t image;   /* the `started` of the program whose frames the next two number */
    int64_t done;    /* the last frame that is written, counted as lost, or from before the capture began */
    int64_t sampled; /* the last frame that the host is known to have sampled */
};

/* From now on, only the frames after this snapshot are wanted. */
void frame_cursor_restart(struct frame_cursor *cursor, const struct snapshot *snapshot);

/* Learns from the present how many frames there have been. */
void frame_cursor_note_present(struct frame_cursor *cursor, const struct snapshot *snapshot);

/* Whether the past snapshot ends a frame that is still to be written. */
bool frame_cursor_wants(const struct frame_cursor *cursor, const struct snapshot *snapshot);

/* The rest move the cursor, and return how many frames it has passed over. For each past snapshot, call the first,
 * which passes the old program's last frames if there was an exec, and then the second. */
int64_t frame_cursor_follow_exec(struct frame_cursor *cursor, const struct snapshot *snapshot);
int64_t frame_cursor_advance(struct frame_cursor *cursor, const struct snapshot *snapshot);

/* In place of those two, for a snapshot from before the capture began. Nothing is missing before a program's first. */
int64_t frame_cursor_advance_old(struct frame_cursor *cursor, const struct snapshot *snapshot);

/* When the ring has no more: passes the frames that were sampled and never read. */
int64_t frame_cursor_finish(struct frame_cursor *cursor);

#endif
