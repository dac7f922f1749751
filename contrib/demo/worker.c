#include "worker.h"

#include "support.h"

#include <errno.h>
#include <llm/llm.h>
#include <pthread.h>
#include <stdlib.h>

enum { QUEUE_SIZE = 64 };

struct task {
    void (*run)(void *); /* NULL ends the thread */
    void *argument;
    llm_context context;
};

struct worker {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t submitted, finished;
    struct task queue[QUEUE_SIZE];
};

static void run_task(const struct task *task)
{
    LLM_SCOPE_CONTEXT(task->context);
    task->run(task->argument);
}

static struct task wait_for_task(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    while (worker->finished == worker->submitted)
        pthread_cond_wait(&worker->changed, &worker->lock);
    const struct task task = worker->queue[worker->finished % QUEUE_SIZE];
    pthread_mutex_unlock(&worker->lock);
    return task;
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    pthread_setname_np(pthread_self(), "Worker");
    for (;;) {
        const struct task task = wait_for_task(worker);
        if (!task.run)
            return NULL;
        run_task(&task);

        pthread_mutex_lock(&worker->lock);
        worker->finished++;
        pthread_cond_signal(&worker->changed);
        pthread_mutex_unlock(&worker->lock);
    }
}

static void wait_for_backlog(struct worker *worker, uint64_t at_most)
{
    pthread_mutex_lock(&worker->lock);
    while (worker->submitted - worker->finished > at_most)
        pthread_cond_wait(&worker->changed, &worker->lock);
    pthread_mutex_unlock(&worker->lock);
}

void worker_submit(struct worker *worker, void (*run)(void *), void *argument)
{
    const struct task task = {.run = run, .argument = argument, .context = llm_context_capture()};

    wait_for_backlog(worker, QUEUE_SIZE - 1);
    pthread_mutex_lock(&worker->lock);
    worker->queue[worker->submitted++ % QUEUE_SIZE] = task;
    pthread_cond_signal(&worker->changed);
    pthread_mutex_unlock(&worker->lock);
}

void worker_wait(struct worker *worker)
{
    wait_for_backlog(worker, 0);
}

struct worker *worker_start(void)
{
    LLM_SCOPE_NAMED("Engine/Tasks");
    struct worker *worker = game_alloc(sizeof *worker);
    pthread_mutex_init(&worker->lock, NULL);
    pthread_cond_init(&worker->changed, NULL);
    const int failure = pthread_create(&worker->thread, NULL, work, worker);
    if (failure) {
        free(worker);
        errno = failure;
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
