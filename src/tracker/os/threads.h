/* What the tracker asks the system about the program's other threads. Any thread. */
#ifndef TRACKER_OS_THREADS_H
#define TRACKER_OS_THREADS_H

#include <stdbool.h>

/* glibc has it from 2.32 on. */
extern char __libc_single_threaded __attribute__((weak, visibility("default")));

/* False where libc does not tell. Once true, it stays so until the caller itself starts a thread. */
static inline bool os_is_single_threaded(void)
{
    return &__libc_single_threaded && __libc_single_threaded;
}

/* As the tracker starts. Once there is a second thread, this takes milliseconds. */
void os_prepare_fence(void);
bool os_can_fence_all_threads(void);

/* Has every thread of the process pass a full memory fence. So where this caller stores a flag, calls this and then
 * reads, a fast path that stores and then reads the flag needs no fence of its own: one of the two sees the other. */
bool os_fence_all_threads(void);

#endif
