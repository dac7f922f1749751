/* Runs work that uses ptrace in a process of its own, which outlives llmtop's death and so always puts the program back
 * as it was. Where Yama lets only an ancestor trace, it is a thread of llmtop's instead. The work's context is then not
 * a copy, so the work changes nothing there and answers through the channel. One thread at a time. */
#ifndef INJECT_TRACER_H
#define INJECT_TRACER_H

#include "inject/image.h"

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

/* If memory runs out, the kernel should kill a scan's copy and not the program. */
enum { TRACER_COPY_OOM_SCORE_ADJ = 1000 };

typedef void tracer_work(int channel, const void *context);

struct tracer {
    int channel;

    int32_t process; /* or 0 */
    pthread_t thread;
    const struct image *image;
    tracer_work *work;
    const void *context;
    int far_end;
};

/* Tells the processes that any llmtop's scan or attach brings about from those of the program. Any thread. */
enum tracer_role { TRACER_ROLE_NONE, TRACER_ROLE_TRACER, TRACER_ROLE_COPY };
enum tracer_role tracer_role_of(int32_t pid);

/* Fails, with the cause and the remedy, unless this user may trace that process. */
bool tracer_check_access(int32_t pid, struct error *error);

/* The work may read the image. Move neither until the tracer has finished. */
bool tracer_start(struct tracer *tracer, const struct image *image, tracer_work *work, const void *context,
                  struct error *error);

/* These fail once the other end is gone. */
bool tracer_send(int channel, const void *bytes, size_t size);
bool tracer_receive(int channel, void *bytes, size_t size);

/* For the work: ends its process unless this is called again within that many seconds. 0 is for never. */
void tracer_set_watchdog(unsigned seconds);

/* Tells the work that llmtop needs it no more: its channel reads as ended. */
void tracer_dismiss(const struct tracer *tracer);

void tracer_finish(struct tracer *tracer);

#endif
