/* The slow step of a walk, which follows a frame's rules in full: through a realigned frame, a signal's frame, or one
 * that counts from some other register. It never faults. Any thread that is busy, with a published segment. */
#ifndef TRACKER_UNWIND_REGISTERS_H
#define TRACKER_UNWIND_REGISTERS_H

#include "tracker/unwind/unwind.h"

/* Makes `frame` its caller's. After a signal's frame that may be on another stack, and its address is one more than
 * that of the interrupted instruction, as if that were a call. `span` spares it some probes. */
bool registers_climb(struct call_frame *frame, const struct frame_rules *rules, const struct stack_span *span);

#endif
