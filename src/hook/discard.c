#include "hook/discard.h"

#include "base/mem.h"
#include "hook/got_patch.h"
#include "tracker/heap/heap.h"
#include "tracker/segment/losses.h"
#include "tracker/tracker.h"

#include <string.h>

typedef bool area_visitor(const void *heap, const void *area, void *block, size_t size, void *context);

static bool (*visit_blocks)(void *heap, bool each_block, area_visitor *visitor, void *context);
static int (*name_to_numbers)(const char *name, size_t *numbers, size_t *count);

void discard_prepare(const struct module *allocator)
{
    visit_blocks = (__typeof__(visit_blocks))got_patch_find_function(allocator, "mi_heap_visit_blocks");
    name_to_numbers = (__typeof__(name_to_numbers))got_patch_find_function(allocator, "mallctlnametomib");
}

/* An aligned block is known by an address inside the allocator's. */
static bool remove_block(const void *heap, const void *area, void *block, size_t size, void *context)
{
    (void)heap, (void)area, (void)context;
    size_t offset = 0;
    while (block && offset < size && !heap_remove_if_known((char *)block + offset))
        offset += sizeof(uint64_t);
    return true;
}

void discard_heap(void *heap)
{
    if (!heap || !tracker_enter())
        return;
    if (visit_blocks)
        visit_blocks(heap, true, remove_block, NULL);
    else
        losses_add_blind_spot(WIRE_BLIND_ARENA_RESET);
    tracker_leave();
}

void discard_if_named(const char *name)
{
    const char *last = name && strncmp(name, "arena.", strlen("arena.")) == 0 ? strrchr(name, '.') : "";
    if (strcmp(last, ".reset") == 0 || strcmp(last, ".destroy") == 0)
        losses_add_blind_spot(WIRE_BLIND_ARENA_RESET);
}

void discard_if_numbered(const size_t *numbers, size_t count)
{
    static const char *const names[] = {"arena.0.reset", "arena.0.destroy"};
    for (size_t i = 0; name_to_numbers && count == 3 && i < COUNT_OF(names); i++) {
        size_t known[3], known_count = COUNT_OF(known);
        if (name_to_numbers(names[i], known, &known_count) == 0 && numbers[0] == known[0] && numbers[2] == known[2])
            discard_if_named(names[i]);
    }
}
