#include "tracker/heap/listed_blocks.h"

#include "tracker/heap/locked_map.h"
#include "tracker/memory/chunked_array.h"
#include "tracker/segment/segment.h"

struct slot {
    uint64_t address; /* 0 in a free one */
    struct block block;
    uint32_t next_free; /* like first_free, one more than its index */
};

static struct {
    struct lock lock;
    struct chunked_array slots;
    struct locked_map by_address; /* to a slot's index */
    uint32_t count, first_free;
} listed;

static struct slot *slot_at(uint32_t index)
{
    return chunked_array_item(&listed.slots, sizeof(struct slot), index);
}

static void mirror(uint32_t index)
{
    if (segment.is_parents)
        return;
    const struct slot *slot = slot_at(index);
    struct wire_listed_block *shown = SEGMENT_ITEM(struct wire_listed_block, WIRE_LISTED_BLOCKS, index);
    if (slot->address != 0) {
        shown->size = slot->block.size;
        shown->account = slot->block.account;
        shown->estimate = sample_account(slot->block.sample);
    }
    shown->address = slot->address;
}

static bool make_free_slot(void)
{
    if (listed.first_free != 0)
        return true;
    if (!chunked_array_reserve(&listed.slots, sizeof(struct slot), listed.count, WIRE_PART_TABLES) ||
        !segment_append(WIRE_LISTED_BLOCKS, listed.count, &(struct wire_listed_block){0}, 1))
        return false;
    *slot_at(listed.count) = (struct slot){0};
    listed.first_free = ++listed.count;
    return true;
}

void listed_blocks_add(uint64_t address, struct block block)
{
    address = os_untagged((const void *)(uintptr_t)address);
    lock_take(&listed.lock);
    if (make_free_slot()) {
        const uint32_t index = listed.first_free - 1;
        listed.first_free = slot_at(index)->next_free;
        if (locked_map_put_pair(&listed.by_address, address, (struct pair){.first = index})) {
            *slot_at(index) = (struct slot){.address = address, .block = block};
            mirror(index);
        }
    }
    lock_drop(&listed.lock);
}

void listed_blocks_remove(uint64_t address)
{
    struct pair found;
    address = os_untagged((const void *)(uintptr_t)address);
    lock_take(&listed.lock);
    if (locked_map_find_pair(&listed.by_address, address, &found)) {
        const uint32_t index = (uint32_t)found.first;
        locked_map_remove(&listed.by_address, address);
        *slot_at(index) = (struct slot){.next_free = listed.first_free};
        listed.first_free = index + 1;
        mirror(index);
    }
    lock_drop(&listed.lock);
}

void listed_blocks_clear(void)
{
    locked_map_clear(&listed.by_address);
    listed.count = listed.first_free = 0;
}

bool listed_blocks_publish(void)
{
    if (!segment_reserve(WIRE_LISTED_BLOCKS, listed.count))
        return false;
    for (uint32_t index = 0; index < listed.count; index++)
        mirror(index);
    segment_set_count(WIRE_LISTED_BLOCKS, listed.count);
    return true;
}

void listed_blocks_after_fork(void)
{
    lock_after_fork(&listed.lock);
    lock_after_fork(&listed.by_address.lock);
}
