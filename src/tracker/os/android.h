/* Where Android differs from other systems. Any thread. */
#ifndef TRACKER_OS_ANDROID_H
#define TRACKER_OS_ANDROID_H

#include <stdbool.h>
#include <stddef.h>

/* Whether the program's libc is bionic. */
bool android_is_host(void);

/* Every app that is started through wrap.sh is the program app_process64. Returns the name that such a process is about
 * to give itself, or NULL. `arguments` is its command line, and a zero byte follows it. */
const char *android_app_name(const char *arguments, size_t size);

/* For a thread that is ending. bionic calls no exit handler when main has left by pthread_exit and the last other
 * thread ends. Returns whether that is about to happen. */
bool android_thread_ends_process(void);

void android_after_fork(void);

#endif
