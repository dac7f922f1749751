#include "tracker/mappings.h"

#include "tracker/allocator.h"
#include "tracker/context.h"
#include "tracker/names.h"
#include "tracker/ranges.h"
#include "tracker/thread.h"

#include <llm/llm.h>

void mappings_add(const void *start, size_t size, bool of_file, const void *caller)
{
    const uint32_t tag = context_get(self.context, CONTEXT_PLATFORM_TAG);
    if (allocator_is_caller(caller)) {
        ranges_add(start, size, WIRE_OWNER_ALLOCATOR, 0);
    } else if (context_get(self.context, CONTEXT_PAUSES) & LLM_KIND_MAPPING) {
        ranges_add(start, size, WIRE_OWNER_PAUSED, 0);
    } else if (of_file && tag == WIRE_ID_UNTAGGED) {
        ranges_add(start, size, WIRE_OWNER_FILE, 0);
    } else {
        names_note_use(tag, WIRE_USE_MAPPING);
        ranges_add(start, size, WIRE_OWNER_TAG, tag);
    }
}

bool mappings_is_of_file(const void *address)
{
    enum wire_owner owner;
    return ranges_find_owner(address, &owner) && owner == WIRE_OWNER_FILE;
}
