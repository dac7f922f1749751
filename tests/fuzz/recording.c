/* Any bytes as a recording, with every frame's checksums put right so that the decoder gets to see them. */
#include "fuzz.h"

#include "recording/format.h"

#include <stdlib.h>

static void reseal(uint8_t *bytes, size_t size)
{
    struct recording_frame frame;
    for (size_t at = sizeof(struct recording_header); at + sizeof frame <= size; at += sizeof frame + frame.size) {
        memcpy(&frame, bytes + at, sizeof frame);
        if (frame.size > size - at - sizeof frame)
            return;
        frame.content_hash = hash_bytes(bytes + at + sizeof frame, frame.size);
        frame.frame_hash = recording_frame_hash(&frame);
        memcpy(bytes + at, &frame, sizeof frame);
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
