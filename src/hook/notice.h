/* Any thread. */
#ifndef HOOK_NOTICE_H
#define HOOK_NOTICE_H

/* After a thread has been given a name. */
void notice_renaming(void);

#endif
