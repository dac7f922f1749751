/* A thread that runs commands in order. Shows how work keeps its origin, and with it its tags, when it moves to another
 * thread. Any other thread may submit and wait. */
#ifndef DEMO_WORKER_H
#define DEMO_WORKER_H

#include <llm/command.h>

struct worker;

/* A command opens with LLM_COMMAND_SCOPE(origin, ...), which charges its time and memory to whoever submitted it. */
typedef void command_function(llm_origin origin, void *argument);

/* Logs the cause and returns NULL if there is no thread to be had. `name` must outlive the worker. */
struct worker *worker_start(const char *name);

/* Finishes the commands that are queued first. */
void worker_stop(struct worker *worker);

void worker_submit(struct worker *worker, command_function *run, void *argument);

/* Returns once the queue is empty. Call it inside an LLM_WAIT_SCOPE that says what the wait is for. */
void worker_wait(struct worker *worker);

#endif
