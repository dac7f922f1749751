/* Parts of the sentences about demands. Safe on any thread. */
#ifndef ASSETS_DEMAND_TEXT_H
#define ASSETS_DEMAND_TEXT_H

#include "assets/demand.h"

/* Zeroed, it is empty. What does not fit whole is left out. */
struct phrase {
    char text[2400];
};

/* The separator goes before each part but the first. */
__attribute__((format(printf, 3, 4))) void phrase_add(struct phrase *phrase, const char *separator, const char *format,
                                                      ...);

/* "r12 for android". */
struct phrase artifact_phrase(const char *revision, const char *target);

/* "demand 7 in Lobby". */
struct phrase demand_phrase(const struct demand *demand);

/* "Failed (ChecksumMismatch)". */
struct phrase arrival_phrase(const struct demand_event *event);

#endif
