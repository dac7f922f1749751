#include "worker.h"

#include "support.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { QUEUE_SIZE = 512 };

struct command {
    command_function *run; /* NULL ends the thread */
    void *argument;
    llm_origin origin;
};

struct worker {
    const char *name;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t submitted, finished;
    struct command queue[QUEUE_SIZE];
};

static struct command wait_for_command(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    while (worker->finished == worker->submitted) {
        LLM_WAIT_SCOPE("Threads", "WaitForWork");
        pthread_cond_wait(&worker->changed, &worker->lock);
    }
    const struct command command = worker->queue[worker->finished % QUEUE_SIZE];
    pthread_mutex_unlock(&worker->lock);
    return command;
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    pthread_setname_np(pthread_self(), worker->name);
    for (;;) {
        const struct command command = wait_for_command(worker);
        if (!command.run)
            return NULL;
        command.run(command.origin, command.argument);

        pthread_mutex_lock(&worker->lock);
        worker->finished++;
        pthread_cond_broadcast(&worker->changed);
        pthread_mutex_unlock(&worker->lock);
    }
}

void worker_submit(struct worker *worker, command_function *run, void *argument)
{
    const struct command command = {.run = run, .argument = argument, .origin = llm_origin_capture()};

    pthread_mutex_lock(&worker->lock);
    while (worker->submitted - worker->finished == QUEUE_SIZE) {
        LLM_WAIT_SCOPE("Threads", "WaitForRoom");
        pthread_cond_wait(&worker->changed, &worker->lock);
    }
    worker->queue[worker->submitted++ % QUEUE_SIZE] = command;
    pthread_cond_broadcast(&worker->changed);
    pthread_mutex_unlock(&worker->lock);
}

void worker_wait(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    while (worker->finished != worker->submitted)
        pthread_cond_wait(&worker->changed, &worker->lock);
    pthread_mutex_unlock(&worker->lock);
}

struct worker *worker_start(const char *name)
{
    LLM_SCOPE_NAMED("Engine/Tasks");
    struct worker *worker = game_alloc(sizeof *worker);
    worker->name = name;
    pthread_mutex_init(&worker->lock, NULL);
    pthread_cond_init(&worker->changed, NULL);
    const int failure = pthread_create(&worker->thread, NULL, work, worker);
    if (failure) {
        game_log("game: no %s thread: %s", name, strerror(failure));
        free(worker);
        return NULL;
    }
    return worker;
}

void worker_stop(struct worker *worker)
{
    worker_submit(worker, NULL, NULL);
    pthread_join(worker->thread, NULL);
    free(worker);
}
