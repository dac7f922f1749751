/* What the tracker knows of the program's allocator: the next malloc after libllm in the loader's order. */
#ifndef TRACKER_HEAP_ALLOCATOR_H
#define TRACKER_HEAP_ALLOCATOR_H

#include "tracker/modules/module.h"

#include <stdbool.h>

/* Asks the loader, once, as the process starts: later, a thread inside dlopen might hold its lock and wait for ours. */
void allocator_identify(void);

/* Once, as the tracker is switched on. It also records libllm's own image as overhead. The rest is for any thread. */
void allocator_attach(void);

/* Defined by the hooks. The first is called for an allocator that is not libc's. The second is called before glibc's
 * loader first binds a plug-in. */
__attribute__((weak, visibility("hidden"))) void hooks_extend_to_allocator(const struct module *allocator);
__attribute__((weak, visibility("hidden"))) void hooks_extend_to_plugins(const struct module *libc,
                                                                         const struct module *own);

/* Call it with the caller of each allocation that takes the slow path. dlopen makes such an allocation before it binds
 * anything, so dlopen needs no hook. */
void allocator_note_caller(uintptr_t return_address);

/* Whether this is libllm-nohooks, and libllm comes before it and so takes the program's calls. It asks the loader. */
bool allocator_is_hooked_elsewhere(void);

const char *allocator_name(void);

/* Whether even its smallest blocks start 32 bytes apart. */
bool allocator_spaces_blocks(void);

/* Whether a return address lies in an allocator that is not libc's. */
bool allocator_is_caller(const void *return_address);

/* Who has called mmap. Unlike glibc and musl, bionic calls it through its PLT: from inside malloc for the heap, and
 * otherwise for its own needs, such as a thread's stack. */
enum mapper { MAPPER_PROGRAM, MAPPER_ALLOCATOR, MAPPER_LIBC };
enum mapper allocator_classify_mapper(const void *return_address, bool inside_hook);

/* Whether a call comes from inside the allocator. After a tail call there, the return address lies in a hook. */
bool allocator_is_inner_call(const void *return_address);

/* glibc maps its memory past the mmap hook. The first records where a block lies that has just been allocated. The
 * second forgets the mapping that a big one has to itself, when that is about to be freed or resized. */
void allocator_note_block(const void *block, uint64_t requested);
void allocator_forget_block(const void *block, uint64_t requested);

void allocator_after_fork(void);

#endif
