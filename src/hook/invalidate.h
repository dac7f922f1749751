/* Any thread. */
#ifndef HOOK_INVALIDATE_H
#define HOOK_INVALIDATE_H

/* After a thread has been given a name. */
void notice_renaming(void);

#endif
