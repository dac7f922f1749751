/* The list of tracked processes to choose from. A zeroed picker is empty. One thread at a time. */
#ifndef CONSOLE_PICKER_H
#define CONSOLE_PICKER_H

#include "console/screen/glyphs.h"
#include "console/screen/grid.h"
#include "console/screen/scroll.h"
#include "source/catalog/catalog.h"
#include "source/source.h"

struct picker {
    struct catalog catalog; /* this run's first, then the live, then the newest */
    struct scroll scroll;
    uint64_t run;         /* of the console's launch, or 0 */
    struct error problem; /* what the latest scan missed, or "" */
};

/* The cursor stays on its process. */
void picker_scan(struct picker *picker);
void picker_free(struct picker *picker);

/* Counts the live processes of this run other than `pid`, and gives the process with the largest heap. */
int picker_relatives(const struct picker *picker, int32_t pid, const struct catalog_entry **largest);

/* Opens the cursor's process. */
struct source *picker_open(const struct picker *picker, struct error *error);

/* Draws the column titles at row y, and scroll.height rows under them. */
void picker_draw(const struct picker *picker, int32_t attached_pid, const struct glyphs *glyphs, struct grid *grid,
                 int y);

#endif
