/* What the files behind tracker.h share: tracker.c starts and forks, attach.c attaches, and retire.c ends an image. */
#ifndef TRACKER_LIFE_H
#define TRACKER_LIFE_H

#include "tracker/tracker.h"

INTERNAL struct life {
    struct wire_identity identity;
    bool options_read, tried, is_child;
    bool gave_up; /* this process or an ancestor keeps no records any more */
    atomic_bool started, refused;
} life;

INTERNAL struct tracker_setup life_setup;

/* Makes a segment and shows it. `attach` is NULL unless that is how it starts. Returns 0 or an errno value. */
int life_start(const struct wire_attach *attach);

/* Before a new segment is made. No other thread may be inside the tracker. */
void life_leave_segment(void);

#endif
