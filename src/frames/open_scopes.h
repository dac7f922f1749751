/* Makes spans for the scopes that a thread hangs or died in, since libllm writes a span only when its scope ends. Safe
 * on any thread. */
#ifndef FRAMES_OPEN_SCOPES_H
#define FRAMES_OPEN_SCOPES_H

#include "frames/span_list.h"

/* The list must be in the order of span_list_sort, and have been read after the timing's open frame. */
void open_scopes_add_spans(struct span_list *list, const struct timing *timing);

#endif
