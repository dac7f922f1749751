#include "hook/extended.h"

#include "base/mem.h"
#include "hook/count.h"
#include "hook/discard.h"
#include "hook/entry_points.h"
#include "hook/forward.h"
#include "hook/got_patch.h"
#include "hook/unknown.h"
#include "tracker/heap/allocator.h"
#include "tracker/segment/losses.h"

#include <string.h>

struct call {
    void *original;
    enum effect effect;
    uint8_t block, size, count;
};

/* Entry 0 stands for an argument that is missing: as a factor it changes nothing. */
struct arguments {
    uintptr_t at[WORD + 1];
    const struct call_frame *caller;
};

static uintptr_t forward(const struct call *call, const struct arguments *arguments)
{
    const uintptr_t *at = arguments->at;
    return ((any_call *)call->original)(at[1], at[2], at[3], at[4], at[5], at[6]);
}

static void leave_with(void *block, size_t size, const struct call_frame *caller)
{
    if (block && heap_try_to_add(block, size, caller->address, caller->sp))
        tracker_leave();
    else
        leave_with_large(block, size, caller->address, caller->sp, caller->fp);
}

/* operator new may run the program's new_handler and may throw, so the thread is not busy meanwhile. If the call went
 * through another hook, the block has a record already, perhaps of a rounded size, and this one takes its place. */
static uintptr_t allocate(const struct call *call, const struct arguments *arguments, size_t size)
{
    const uintptr_t result = forward(call, arguments);
    void *block = call->effect != STORES ? (void *)result : (int)result ? NULL : *(void **)arguments->at[call->block];
    if (block && tracker_enter()) {
        heap_remove_if_known(block);
        leave_with(block, call->effect == ALLOCATES_STRING ? strlen(block) + 1 : size, arguments->caller);
    }
    return result;
}

static uintptr_t resize(const struct call *call, const struct arguments *arguments, size_t size)
{
    void *old = (void *)arguments->at[call->block];
    if (!tracker_enter())
        return forward(call, arguments);
    const struct block detached = old ? heap_begin_resize(old) : (struct block){0};
    const uintptr_t result = forward(call, arguments);
    void *resized = call->effect != RESIZES_TO_RESULT ? (void *)result : result >= size ? old : NULL;
    const bool frees = call->effect == RESIZES_OR_FREES || (call->effect == RESIZES && size == 0);
    if (old)
        heap_end_resize(old, detached, resized, size, frees, arguments->caller);
    leave_with(old ? NULL : resized, size, arguments->caller);
    return result;
}

/* An allocator may take its own bookkeeping through its entry points, or build one on another, which then has the
 * record. But a block that it frees may be the program's. */
static uintptr_t pass_inner_call(const struct call *call, const struct arguments *arguments)
{
    void *block = (void *)arguments->at[call->block];
    if (call->effect == FREES && block && tracker_enter()) {
        heap_remove_if_known(block);
        tracker_leave();
    }
    return forward(call, arguments);
}

static NEVER_INLINE uintptr_t count_call(const struct call *call, const struct arguments *arguments)
{
    if (call->effect <= FREES && UNLIKELY(allocator_is_inner_call((void *)arguments->caller->address)))
        return pass_inner_call(call, arguments);
    size_t size;
    if (__builtin_mul_overflow(arguments->at[call->size], arguments->at[call->count], &size))
        size = SIZE_MAX;
    switch (call->effect) {
    case ALLOCATES_STRING:
        return call->block && arguments->at[call->block] ? forward(call, arguments) : allocate(call, arguments, size);
    case ALLOCATES:
    case STORES:
        return allocate(call, arguments, size);
    case FREES:
        COUNT_FREE(forward(call, arguments), (void *)arguments->at[call->block]);
        return 0;
    case DESTROYS_HEAP:
        discard_heap((void *)arguments->at[call->block]);
        return forward(call, arguments);
    case MAY_RESET_BY_NAME:
        discard_if_named((const char *)arguments->at[1]);
        return forward(call, arguments);
    case MAY_RESET_BY_NUMBERS:
        discard_if_numbered((const size_t *)arguments->at[1], arguments->at[2]);
        return forward(call, arguments);
    case RESETS:
        losses_add_blind_spot(WIRE_BLIND_ARENA_RESET);
        return forward(call, arguments);
    default:
        return resize(call, arguments, size);
    }
}

#define DEFINE_HOOK(symbol, effect, block, size, count)                                                                \
    static struct call call_##symbol = {NULL, effect, block, size, count};                                             \
    static uintptr_t hook_##symbol(SIX_WORDS)                                                                          \
    {                                                                                                                  \
        return count_call(&call_##symbol, &(struct arguments){{1, a, b, c, d, e, f, sizeof(void *)}, CALLER_FRAME()}); \
    }

#define LIST_HOOK(symbol, ...) {#symbol, (void *)hook_##symbol, &call_##symbol.original},

EXTENDED_CALLS(DEFINE_HOOK)
LIBC_CALLS(DEFINE_HOOK)

void hooks_extend_to_allocator(const struct module *allocator)
{
    static const struct redirection redirections[] = {EXTENDED_CALLS(LIST_HOOK)};
    discard_prepare(allocator);
    if (!got_patch_all(allocator, redirections, COUNT_OF(redirections)))
        losses_add_blind_spot(WIRE_BLIND_EXTENDED_CALLS);
    if (!unknown_calls_watch(allocator, redirections, COUNT_OF(redirections)))
        losses_add_blind_spot(WIRE_BLIND_UNKNOWN_CALL);
}

bool extended_hook_second_allocator(const struct module *libc)
{
    static const struct redirection redirections[] = {LIBC_CALLS(LIST_HOOK)};
    return got_patch_symbols(libc, redirections, COUNT_OF(redirections));
}
