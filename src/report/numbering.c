#include "report/numbering.h"

#include "base/hash.h"
#include "base/mem.h"

#include <string.h>

const char *numbering_name(const struct numbering *numbering, size_t number)
{
    return numbering->text.bytes + numbering->starts[number];
}

/* The slot that holds the name, or the free one where it belongs. */
static uint32_t *find_slot(const struct numbering *numbering, const char *name)
{
    for (size_t at = hash_word(hash_bytes(name, strlen(name)));; at++) {
        uint32_t *slot = &numbering->slots[at & (numbering->slot_count - 1)];
        if (*slot == 0 || strcmp(numbering_name(numbering, *slot - 1), name) == 0)
            return slot;
    }
}

static bool grow_slots(struct numbering *numbering)
{
    const size_t slot_count = numbering->slot_count ? 2 * numbering->slot_count : 256;
    uint32_t *slots = mem_new(slot_count * sizeof *slots);
    if (!slots)
        return false;
    mem_free(numbering->slots);
    numbering->slots = slots;
    numbering->slot_count = slot_count;
    for (size_t number = 0; number < numbering->count; number++)
        *find_slot(numbering, numbering_name(numbering, number)) = (uint32_t)number + 1;
    return true;
}

bool numbering_get(struct numbering *numbering, const char *name, size_t *number)
{
    if (2 * numbering->count >= numbering->slot_count && !grow_slots(numbering))
        return false;
    uint32_t *slot = find_slot(numbering, name);
    if (*slot == 0) {
        if (!MEM_RESERVE(numbering->starts, numbering->capacity, numbering->count + 1))
            return false;
        numbering->starts[numbering->count] = numbering->text.size;
        numbering->text.failed = false;
        buffer_add(&numbering->text, name, strlen(name) + 1);
        if (numbering->text.failed)
            return false;
        *slot = (uint32_t)++numbering->count;
    }
    *number = *slot - 1;
    return true;
}

void numbering_free(struct numbering *numbering)
{
    buffer_free(&numbering->text);
    mem_free(numbering->starts);
    mem_free(numbering->slots);
    *numbering = (struct numbering){0};
}
