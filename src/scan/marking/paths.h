/* Gives each origin the way from a root that leads to most of its bytes. On the scan's thread only. */
#ifndef SCAN_MARKING_PATHS_H
#define SCAN_MARKING_PATHS_H

#include "scan/marking/reach.h"

/* A block with no class and no origin takes the label of its nearest root. False if cancelled.
 */
bool paths_find(struct marking *marking, const struct visits *visits, struct stage stage);

#endif
