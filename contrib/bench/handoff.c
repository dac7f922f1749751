/* A producer allocates messages. A consumer on another thread keeps each for a while, and frees it. */
#include "measure.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

/* A batch of pointers fits in PIPE_BUF, so it arrives whole. */
enum { BATCHES = 4000, BATCH = 512, BACKLOG = 200 };

static int queue[2];

static void *produce(void *unused)
{
    unsigned random = 1;
    for (int batch = 0; batch < BATCHES; batch++) {
        unsigned char *messages[BATCH];
        for (int i = 0; i < BATCH; i++) {
            random = random * 1664525 + 1013904223;
            const size_t size = 16 + (random >> 24);
            messages[i] = malloc(size);
            require(messages[i] != NULL, "handoff: out of memory");
            memset(messages[i], (int)size, size);
        }
        require(write(queue[1], (void *)messages, sizeof messages) == sizeof messages, "handoff: cannot send");
    }
    return unused;
}

int main(void)
{
    static unsigned char *backlog[BACKLOG][BATCH];
    pthread_t producer;
    require(pipe(queue) == 0 && pthread_create(&producer, NULL, produce, NULL) == 0, "handoff: cannot start");
    unsigned long sum = 0;
    for (int batch = 0; batch < BATCHES; batch++) {
        unsigned char **messages = backlog[batch % BACKLOG];
        for (int i = 0; i < BATCH; i++)
            free(messages[i]);
        require(read(queue[0], (void *)messages, sizeof *backlog) == sizeof *backlog, "handoff: cannot receive");
        for (int i = 0; i < BATCH; i++)
            sum += *messages[i];
    }
    pthread_join(producer, NULL);
    printf("%lu\n", sum);
    return 0;
}
