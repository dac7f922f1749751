/* The groups as users name and see them. Constant. */
#ifndef CONSOLE_PANELS_H
#define CONSOLE_PANELS_H

#include "snapshot/snapshot.h"

struct panel {
    enum group_id group;
    const char *name; /* as in `stat NAME` */
    const char *title, *description;
};

/* The first four have the keys 1 to 4. */
extern const struct panel panels[GROUP_COUNT];

const struct panel *panel_of(enum group_id group);

/* In any letter case; or NULL. */
const struct panel *panel_named(const char *name);

#endif
