/* Any bytes as a segment, with the stored reading's checksum put right. */
#include "fuzz.h"

#include "base/hash.h"
#include "wire/layout.h"
#include "wire/ring.h"

#include <stdlib.h>
#include <string.h>

static void reseal(uint8_t *bytes, size_t size)
{
    struct wire_reading stored;
    if (size < sizeof stored)
        return;
    memcpy(&stored, bytes, sizeof stored);
    if (stored.size > size - sizeof stored)
        return;
    stored.checksum = hash_bytes(bytes + sizeof stored.checksum, sizeof stored - sizeof stored.checksum + stored.size);
    memcpy(bytes, &stored, sizeof stored);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < strlen(WIRE_MAGIC) || memcmp(data, WIRE_MAGIC, strlen(WIRE_MAGIC)) != 0)
        return 0;
    uint8_t *bytes = memcpy(malloc(size), data, size);
    if (size >= sizeof(struct wire_header)) {
        struct wire_header *header = (struct wire_header *)bytes;
        header->identity.start_ticks = 0; /* so that no input can pass for a process of this machine */
        const uint64_t offset = header->sections[WIRE_READING].offset;
        if (offset >= sizeof *header && offset < size)
            reseal(bytes + offset, size - offset);
    }
    fuzz_target(bytes, size, fuzz_require_sound);
    free(bytes);
    return 0;
}
