/* The end of a program image. These are safe in a signal handler and after vfork, and keep errno. */
#ifndef API_LIFECYCLE_H
#define API_LIFECYCLE_H

#include "wire/layout.h"

/* Before exit or exec. */
void lifecycle_end(enum wire_state state);

/* It did not end after all. */
void lifecycle_resume(void);

/* After daemon(), in whichever process goes on. This one is not for a signal handler. */
void lifecycle_restart_csv(void);

#endif
