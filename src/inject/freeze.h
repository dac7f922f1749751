/* The tracer's work behind image_freeze, and what it sends back. */
#ifndef INJECT_FREEZE_H
#define INJECT_FREEZE_H

#include "inject/image.h"
#include "inject/tracer.h"

struct freeze_request {
    struct image running;
    struct image_rules rules;
    int32_t reader;
    const char *why_no_copy; /* as far as is known beforehand */
    int64_t reserve;         /* the copy is given up when less memory than this is left */
};

/* Texts are constants, which lie at the same address in the tracer. If `is_frozen`, the threads and the words of user
 * data follow, and then, for a copy, the bytes of each mapping that freeze_must_save. */
struct freeze_report {
    bool is_frozen;
    struct error error;
    int32_t copy; /* or 0 */
    const char *why_no_copy;
    int64_t moment;
    size_t thread_count, user_data_count;
};

/* Sent when the image is given up: at llmtop's wish, or early. */
struct freeze_end {
    int64_t pause;
    const char *why_early;
};

static inline bool freeze_must_save(const struct vma *vma)
{
    const unsigned needed = VMA_NOT_INHERITED | VMA_READ | VMA_WRITE;
    return (vma->flags & (needed | VMA_SHARED | VMA_RAW_PAGES)) == needed && vma->resident > 0;
}

tracer_work freeze_work;

#endif
