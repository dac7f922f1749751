#include "tracker/mappings.h"

#include "tracker/heap/account_cache.h"
#include "tracker/heap/allocator.h"
#include "tracker/heap/linked_allocator.h"
#include "tracker/names.h"
#include "tracker/ranges.h"
#include "tracker/tracker.h"

#include <llm/llm.h>

/* A signal handler that has interrupted the tracker cannot take its locks, so its mapping has no known caller. */
static uint32_t account_for(uint32_t tag, size_t size, const struct call_frame *caller)
{
    if (self.busy || !tracker_enter())
        return 0;
    const uint32_t account = charge_mapping(tag, size, caller);
    tracker_leave();
    return account;
}

static bool is_for_linked_allocator(const struct call_frame *caller)
{
    if (!linked_allocator_contains(caller->address) || self.busy || !tracker_enter())
        return false;
    const bool is_its = linked_allocator_is_calling(caller);
    tracker_leave();
    return is_its;
}

void mappings_add(const void *start, size_t size, bool of_file, const struct call_frame *caller)
{
    const uint32_t tag = context_get(self.context, CONTEXT_PLATFORM_TAG);
    const enum mapper mapper = allocator_classify_mapper((void *)caller->address, self.busy);
    if (mapper == MAPPER_LIBC) /* readers know a stack by themselves, and a thread unmaps its own past the hooks */
        return;
    if (mapper == MAPPER_ALLOCATOR || is_for_linked_allocator(caller)) {
        ranges_add(start, size, WIRE_OWNER_ALLOCATOR, 0);
    } else if (context_get(self.context, CONTEXT_PAUSES) & LLM_KIND_MAPPING) {
        ranges_add(start, size, WIRE_OWNER_PAUSED, 0);
    } else if (of_file && tag == WIRE_ID_UNTAGGED) {
        ranges_add_charged(start, size, WIRE_OWNER_FILE, 0, account_for(WIRE_ID_OUTSIDE, size, caller));
    } else {
        names_note_use(tag, WIRE_USE_MAPPING);
        ranges_add_charged(start, size, WIRE_OWNER_TAG, tag, account_for(tag, size, caller));
    }
}

bool mappings_is_of_file(const void *address)
{
    enum wire_owner owner;
    return ranges_find_owner(address, &owner) && owner == WIRE_OWNER_FILE;
}
