/* Samples of a process's running threads, from perf events. There is a ring for each processor and not for each thread,
 * so the locked memory does not grow with the threads, and a new thread inherits its events from its first instruction.
 * One thread at a time. */
#ifndef CPU_SAMPLER_PERF_RINGS_H
#define CPU_SAMPLER_PERF_RINGS_H

#include "base/clock.h"
#include "base/error.h"
#include "cpu/sampler/perf_records.h"

/* Of a thread's time on a processor. It is no round number, so that it keeps step with no frame rate. */
#define PERF_PERIOD (SECOND / 251)

struct perf_rings;

/* NULL if the kernel refuses; the error is then a sentence that says how to be allowed. */
struct perf_rings *perf_rings_open(int32_t pid, struct error *error);
void perf_rings_close(struct perf_rings *self);

/* Whether time in the kernel gives samples too, which takes privilege. */
bool perf_rings_see_kernel(const struct perf_rings *self);

/* A ring holds a few dozen milliseconds, and drops the samples that come after those. */
void perf_rings_drain(struct perf_rings *self, const struct perf_visitor *visitor);

#endif
