/* What the tracker knows of the program's allocator: the next malloc after libllm in the loader's order. */
#ifndef TRACKER_ALLOCATOR_H
#define TRACKER_ALLOCATOR_H

#include <stdbool.h>

/* Asks the loader, once, as the process starts: later, a thread inside dlopen might hold its lock and wait for ours. */
void allocator_identify(void);

/* Once, as the tracker is switched on. It also records libllm's own image as overhead. The rest is for any thread. */
void allocator_attach(void);

/* Defined by the hooks, and called with an address inside an allocator that is not libc's. */
__attribute__((weak, visibility("hidden"))) void hooks_extend_to_allocator(const void *allocator);

/* Whether this is libllm-nohooks, and libllm comes before it and so takes the program's calls. It asks the loader. */
bool allocator_is_hooked_elsewhere(void);

const char *allocator_name(void);

/* Whether even its smallest blocks start 32 bytes apart. */
bool allocator_spaces_blocks(void);

/* Whether a return address lies in the allocator, so that what it maps is FMalloc and not the program's. */
bool allocator_is_caller(const void *return_address);

/* glibc gives a big block a mapping of its own, past the mmap hook. These record it, for a block that has just been
 * allocated, and forget it, for one that is about to be freed or resized. They do nothing for any other block. */
void allocator_note_block(const void *block);
void allocator_forget_block(const void *block);

#endif
