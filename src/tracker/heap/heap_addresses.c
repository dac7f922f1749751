#include "tracker/heap/heap_addresses.h"

#include "base/hash.h"
#include "tracker/memory/chunked_array.h"
#include "tracker/memory/index.h"
#include "tracker/os/lock.h"
#include "tracker/segment/segment.h"

static struct {
    struct lock lock;
    struct chunked_array addresses; /* inverted, or a scan after a detach would take them for pointers */
    struct index index;             /* its ids are the numbers of the MiBs */
    uint32_t count;
} heap;

static bool matches(uint32_t id, const void *number)
{
    return id == *(const uint32_t *)number;
}

static bool is_known(uint32_t number)
{
    return index_find(&heap.index, hash_word(number), matches, &number) != 0;
}

static uint64_t *address_at(uint32_t place)
{
    return chunked_array_item(&heap.addresses, sizeof(uint64_t), place);
}

static bool mirror(uint32_t place)
{
    return segment_append(WIRE_HEAP_ADDRESSES, place, &(uint64_t){~*address_at(place)}, 1);
}

/* Without room, a heap is still known by its shape or shows as Untracked, so that is no loss. */
void heap_addresses_note(const void *block)
{
    const uint64_t address = os_untagged(block);
    const uint32_t number = (uint32_t)(address / WIRE_HEAP_STEP) + 1;
    if (LIKELY(is_known(number)))
        return;
    lock_take(&heap.lock);
    if (!is_known(number) && index_reserve(&heap.index) &&
        chunked_array_reserve(&heap.addresses, sizeof address, heap.count, WIRE_PART_TABLES)) {
        *address_at(heap.count) = ~address;
        if (mirror(heap.count)) {
            heap.count++;
            index_add(&heap.index, hash_word(number), number);
        }
    }
    lock_drop(&heap.lock);
}

bool heap_addresses_publish(void)
{
    bool complete = true;
    for (uint32_t place = 0; complete && place < heap.count; place++)
        complete = mirror(place);
    return complete;
}

void heap_addresses_after_fork(void)
{
    lock_after_fork(&heap.lock);
}
