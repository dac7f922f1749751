/* The call that `llmtop attach` and `llmtop detach` have a thread of the process make, once libllm is loaded. */
#ifndef WIRE_ATTACH_H
#define WIRE_ATTACH_H

#include "wire/folder.h"

#define WIRE_LIBRARY "libllm.so.0"
#define WIRE_ATTACH_FUNCTION "llm_attach_"
#define WIRE_EARLIER_TAG "(earlier)"

enum wire_attach_result {
    WIRE_ATTACH_UNANSWERED, /* the library is of another version */
    WIRE_ATTACH_DONE,
    WIRE_ATTACH_NOT_ATTACHED,
    WIRE_ATTACH_OUT_OF_REACH, /* the allocator is part of the executable, or a sanitizer's */
    WIRE_ATTACH_NO_REBINDING, /* the system would not let a binding be changed */
    WIRE_ATTACH_BUSY,         /* a thread has been inside the tracker since it was last detached */
    WIRE_ATTACH_NO_SEGMENT,   /* see `problem` and `folder` */
};

enum { WIRE_MAX_BLOCK_RUNS = 512 };

/* Of glibc's blocks that have a mapping each, with nothing between them. */
struct wire_block_run {
    uint64_t start, end;
};

struct wire_attach {
    uint32_t version; /* WIRE_VERSION */
    uint32_t is_detach;
    uint32_t result;
    int32_t problem;               /* an errno value */
    char folder[WIRE_FOLDER_SIZE]; /* for the segment; "" leaves the choice to the process */

    int64_t anonymous_rss; /* stands for the heap where the allocator does not tell its size */
    uint64_t run_count;
    struct wire_block_run runs[WIRE_MAX_BLOCK_RUNS];
};

#endif
