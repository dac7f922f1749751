/* The folder for guests, in which a run's descendants of other users keep their segments, since they cannot reach the
 * run's own.
 *
 *     /dev/shm/llm-guests-XXXXXX/    the run's user's, and 0711
 *         owner                      0600: a struct guests, by which readers find the folder
 *         SECRET/                    1777, with segments of 0600 and a run lock
 *
 * Only the run's descendants are told the secret. What they put in the folder is not to be trusted: it is reached by a
 * descriptor of the folder and one name, and never through a link. Safe on any thread. */
#ifndef SOURCE_CATALOG_GUESTS_H
#define SOURCE_CATALOG_GUESTS_H

#include "wire/folder.h"

struct guests {
    uint64_t run;
    char home[WIRE_FOLDER_SIZE]; /* the folder of segments whose catalog takes these in */
    char outer[64], folder[128];
};

/* Readers find the folder once it has been published. After a failure nothing is left. */
bool guests_create(struct guests *guests, const char *home, uint64_t run);
bool guests_publish(const struct guests *guests);

/* Where root may keep a copy of the library for them. Root's own descendants load it too, so it lies where no other
 * user could put a library after it has gone, and unlike /dev/shm that place lets code run. */
void guests_library_folder(const struct guests *guests, char path[WIRE_FOLDER_SIZE]);

/* Whether the folder is kept for the guests that a daemon may start after the run. Only root's can drop privileges. */
bool guests_outlast_run(void);

/* At the end of the run. A descendant that lives on may have no segment just now, so the folder is then spared for a
 * while. */
void guests_release(const struct guests *guests, bool descendants_live);
bool guests_are_spared(const struct guests *guests);

/* Visits each published folder of this user's runs. */
void guests_visit(void (*visit)(const struct guests *guests, void *context), void *context);
bool guests_belong_to(const struct guests *guests, const char *home);

void guests_remove_library(const struct guests *guests);

/* Removes the copies whose folder for guests has gone, as at a reboot. */
void guests_remove_stray_libraries(void);

/* Removes the folder with its contents, and the library. */
void guests_remove(const struct guests *guests);

#endif
