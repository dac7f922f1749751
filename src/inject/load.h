/* Has a running process load libllm, if it has not yet, and make the call of wire/attach.h. One thread at a time. */
#ifndef INJECT_LOAD_H
#define INJECT_LOAD_H

#include "inject/image.h"
#include "inject/tracer.h"
#include "wire/attach.h"

/* The image is open, and not frozen. `library` is libllm's path as llmtop sees it, or NULL where the process has it
 * loaded already. On success `call` holds the answer. */
bool load_tracker(const struct image *image, const char *library, struct wire_attach *call, struct error *error);

/* Whether the process has libllm loaded. */
bool load_is_done(const struct image *image);

/* The tracer's work behind that, and what it sends back. */
struct load_request {
    const struct image *image;
    const char *library;
    const struct wire_attach *call;
};

struct load_report {
    bool is_called;
    struct error error;
    struct wire_attach call;
};

tracer_work load_work;

#endif
