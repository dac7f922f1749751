/* Any thread. */
#ifndef HOOK_INVALIDATE_H
#define HOOK_INVALIDATE_H

/* After a thread has been given a name. */
void invalidate_thread_names(void);

#endif
