/* Samples one process from outside, through any exec, on a thread of its own that never looks up a name. It never stops
 * the process. One other thread at a time. */
#ifndef CPU_SAMPLER_SAMPLER_H
#define CPU_SAMPLER_SAMPLER_H

#include "base/error.h"
#include "base/text.h"
#include "cpu/sampler/batch.h"

struct sampler;

struct sampler *sampler_start(int32_t pid, struct error *error);
void sampler_stop(struct sampler *self);

/* The modules and sites behind the batches, as they stood at the last one. */
const struct stack_table *sampler_code(const struct sampler *self);

/* Replaces the batch with all that has happened up to now. `lack` says what cannot be sampled, or is "". */
void sampler_take(struct sampler *self, struct batch *batch, struct text *lack);

/* Has the thread that ends the frames looked at often, however little it runs. At first that is the main thread. */
void sampler_attend_to(struct sampler *self, int32_t thread_id);

#endif
