#include "tracker/heap/backlog.h"

#include "tracker/heap/allocator.h"
#include "tracker/heap/earlier.h"
#include "tracker/heap/heap.h"
#include "tracker/heap/heap_addresses.h"
#include "tracker/heap/inherited.h"
#include "tracker/segment/losses.h"

#include <sys/auxv.h>

/* No block is as large as one that a brief child would sample. */
enum { MOST_CALLS = 64, MOST_BYTES = WIRE_PENDING_LIMIT / 2 };

struct call {
    const void *address;
    uintptr_t caller; /* 0 for a free */
    uint64_t context;
    size_t size;
};

static struct {
    uintptr_t program_start, program_end;
    size_t noted, counted, bytes;
    struct call calls[MOST_CALLS];
} backlog;

void backlog_prepare(void)
{
    if (backlog.noted > 0)
        backlog.noted = backlog.counted = backlog.bytes = 0;
    if (backlog.program_end != 0)
        return;
    const struct module program = module_around((const void *)getauxval(AT_PHDR));
    backlog.program_start = program.start;
    backlog.program_end = program.end;
}

/* The block may be gone by now, so nothing here may read it. */
static void count_call(const struct call *call)
{
    struct block block = {.size = call->size};
    if (call->caller != 0) {
        block.account = charge_site(call->context, call->caller);
        if (heap_keep(&heap_blocks, (uintptr_t)call->address, block))
            heap_count_allocation(block);
        heap_addresses_note(call->address);
    } else if (block_table_take(&heap_blocks, NULL, (uintptr_t)call->address, &block)) {
        heap_count_free(block);
    } else {
        losses_count(WIRE_LOSS_UNKNOWN_FREES);
    }
}

void backlog_count(void)
{
    while (backlog.counted < backlog.noted)
        count_call(&backlog.calls[backlog.counted++]);
    backlog.noted = backlog.counted = MOST_CALLS; /* the pages are copied now, so later calls gain nothing */
}

/* A block with a mapping of its own has a range to change. */
static bool note(struct call call)
{
    if (backlog.noted == MOST_CALLS || allocator_has_own_mapping(call.address))
        return false;
    backlog.calls[backlog.noted] = call;
    backlog.bytes += call.size;
    atomic_signal_fence(memory_order_release); /* a signal handler may jump or fork */
    backlog.noted++;
    return true;
}

/* The account must not depend on the stack, on the thread, or on a library that could be gone. */
static bool can_be_charged_later(uintptr_t caller)
{
    return caller > backlog.program_start && caller < backlog.program_end && segment_sets() == 0;
}

static bool stays_small(size_t size)
{
    return size < MOST_BYTES - backlog.bytes &&
           inherited.growth + (int64_t)(backlog.bytes + size) <= WIRE_PENDING_LIMIT;
}

static bool refuse(void)
{
    backlog_count();
    return false;
}

bool backlog_add(const void *address, size_t size, uintptr_t caller)
{
    return (can_be_charged_later(caller) && stays_small(size) &&
            note((struct call){address, caller, self.context, size})) ||
           refuse();
}

/* A block from before an attach has to be read. */
bool backlog_remove(const void *address)
{
    return (!earlier_is_known() && note((struct call){.address = address})) || refuse();
}
