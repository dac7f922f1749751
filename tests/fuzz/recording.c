/* Any bytes as a recording, with every frame's checksums put right so that the decoder gets to see them. */
#include "fuzz.h"

#include "recording/format.h"

#include <stdlib.h>

static void reseal(uint8_t *bytes, size_t size)
{
    struct record_header header;
    for (size_t at = sizeof(struct recording_header); at + sizeof header <= size; at += sizeof header + header.size) {
        memcpy(&header, bytes + at, sizeof header);
        if (header.size > size - at - sizeof header)
            return;
        header.content_hash = hash_bytes(bytes + at + sizeof header, header.size);
        header.header_hash = record_header_hash(&header);
        memcpy(bytes + at, &header, sizeof header);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!recording_has_magic(data, size))
        return 0;
    uint8_t *bytes = memcpy(malloc(size), data, size);
    reseal(bytes, size);
    fuzz_target(bytes, size, NULL);
    free(bytes);
    return 0;
}
