/* What the tracker knows of the program's allocator: the next malloc after libllm in the loader's order. */
#ifndef TRACKER_HEAP_ALLOCATOR_H
#define TRACKER_HEAP_ALLOCATOR_H

#include "tracker/modules/module.h"
#include "tracker/os/os.h"

#include <stdbool.h>

/* Asks the loader, once, as the process starts: later, a thread inside dlopen might hold its lock and wait for ours. */
void allocator_identify(void);

/* After that, where libllm was loaded late and the calls of that library's malloc have been pointed at the hooks. */
void allocator_adopt(const struct module *module);

const struct module *allocator_module(void);

/* As the tracker is switched on. It also records libllm's own image as overhead. The rest is for any thread. */
void allocator_start(void);

/* Defined by the hooks. The first is called for an allocator that is not libc's. The second is called before glibc's
 * loader first binds a plug-in. */
__attribute__((weak, visibility("hidden"))) void hooks_extend_to_allocator(const struct module *allocator);
__attribute__((weak, visibility("hidden"))) void hooks_extend_to_plugins(const struct module *libc,
                                                                         const struct module *own);

/* What nearly every slow path asks. */
INTERNAL struct allocator_traits {
    bool is_glibc;
    struct module loader; /* glibc's; zeroed under any other libc */
} allocator_traits;

static inline bool allocator_loader_is_caller(uintptr_t return_address)
{
    return module_contains(&allocator_traits.loader, return_address);
}

/* Call it with the caller of each allocation that takes the slow path. dlopen makes such an allocation before it binds
 * anything, so dlopen needs no hook. */
void allocator_note_caller(uintptr_t return_address);

/* Whether another libllm comes first, and so takes the program's calls. This one is then libllm-nohooks, or a second
 * file of libllm, which musl loads beside a preloaded one. */
bool allocator_is_hooked_elsewhere(void);

/* Defined by the hooks: the first library with a malloc, other than a libllm. */
__attribute__((weak, visibility("hidden"))) struct module hooks_find_allocator(void);

/* Whether the program's calls of malloc reach the hooks. */
bool allocator_is_hooked(void);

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

/* Two words precede a glibc block, and a flag in the second tells this. */
static inline bool allocator_has_own_mapping(const void *block)
{
    enum { IS_MMAPPED = 2 };
    return allocator_traits.is_glibc && ((const size_t *)block)[-1] & IS_MMAPPED;
}

struct own_mapping {
    const char *start;
    size_t size;
};

/* For a block that has. */
struct own_mapping allocator_own_mapping(const void *block);

/* Likewise: whether resizing it to that size is sure to leave its pages as they are. That word holds the
 * distance to the mapping's end, give or take a few words. */
static inline bool allocator_keeps_mapping(const void *block, uint64_t size)
{
    enum { SMALLEST_PAGE = 4096, MARGIN = 64 };
    return size >= SMALLEST_PAGE && ((const size_t *)block)[-1] - size - MARGIN <= SMALLEST_PAGE - 2 * MARGIN;
}

/* glibc maps its memory past the mmap hook. The first records where a block lies that has just been allocated. The
 * second forgets the mapping that a big one has to itself, when that is about to be freed or resized. */
void allocator_note_block(const void *block, uint64_t requested);
void allocator_forget_block(const void *block, uint64_t requested);

void allocator_after_fork(void);

#endif
