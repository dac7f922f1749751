/* Which of an activity log's threads each sampled thread is. One that has timed something goes by the name of its
 * track. Namesakes are numbered, and a new thread takes the number of one that has ended, so that a server with a
 * thread for each request has few. A zeroed struct is empty. One thread at a time. */
#ifndef CPU_THREAD_NAMES_H
#define CPU_THREAD_NAMES_H

#include "cpu/log_builder.h"
#include "cpu/sampler/batch.h"
#include "frames/timing_names.h"

struct named_thread {
    struct sampled_thread sampled;
    uint32_t name_hash; /* without its number */
    uint32_t id;        /* in the log */
};

struct thread_names {
    struct named_thread *threads; /* of the latest batch, in its order */
    size_t count;
};

void thread_names_update(struct thread_names *names, struct log_builder *builder, const struct batch *batch,
                         const struct timing_names *tracks);
void thread_names_free(struct thread_names *names);

/* Both give NULL for a thread that the batch lacks. */
const struct named_thread *thread_names_find(const struct thread_names *names, int32_t thread_id);
const struct named_thread *thread_names_of_track(const struct thread_names *names, const struct timing_names *tracks,
                                                 uint32_t track);

#endif
