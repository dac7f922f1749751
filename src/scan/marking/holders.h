/* From the blocks' dominators to the tree of holders and each class's retained bytes. On the scan's thread only. */
#ifndef SCAN_MARKING_HOLDERS_H
#define SCAN_MARKING_HOLDERS_H

#include "scan/marking/reach.h"

/* False if cancelled. */
bool holders_find(const struct marking *marking, const struct visits *dominators, struct stage stage);

#endif
