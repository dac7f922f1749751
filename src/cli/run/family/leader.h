/* Which process of a run the user has come to see, where the first is only a wrapper, such as runuser, timeout or a
 * script, or has left a daemon. Main thread only. */
#ifndef CLI_RUN_FAMILY_LEADER_H
#define CLI_RUN_FAMILY_LEADER_H

#include "cli/run/family/family.h"

/* A live member other than the first, or NULL. */
const struct member *leader_find(const struct family *family);

#endif
