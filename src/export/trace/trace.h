/* A source as trace-event JSON; doc/trace.md describes the result. The caller owns the waiting. One thread at a time.
 */
#ifndef EXPORT_TRACE_TRACE_H
#define EXPORT_TRACE_TRACE_H

#include "base/buffer.h"
#include "source/source.h"

/* About as many scopes as viewers can open. */
enum { TRACE_MOST_SCOPES = 1000000 };

/* What a trace holds, and what it lacks. */
struct trace_contents {
    size_t scopes, frames, counters, marks, demands;
    int64_t missing_scopes, missing_frames;
    struct error damage;             /* to the spans, or "" */
    const struct snapshot *snapshot; /* the last, for its warnings; it lives as long as the trace */
};

struct trace;

/* The source must be unread, and outlast the trace. */
struct trace *trace_new(struct source *source);
void trace_free(struct trace *trace);

/* Reads one past snapshot, so that the caller can show progress. Call it for as long as it gives READ_OK. */
enum read_result trace_read_past(struct trace *trace, struct error *error);

/* Reads what a live process has done since the last call, before that is overwritten. */
bool trace_follow(struct trace *trace, struct error *error);
bool trace_is_full(const struct trace *trace);

/* Reads the present and writes the whole trace. Call it once. */
bool trace_write(struct trace *trace, struct buffer *out, struct trace_contents *contents, struct error *error);

#endif
