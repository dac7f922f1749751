/* Reads an image at addresses that came from it, and so may be anything. One thread at a time. */
#ifndef SCAN_MEMORY_READING_H
#define SCAN_MEMORY_READING_H

#include "inject/remote.h"
#include "scan/memory/ranges.h"

/* How many of those bytes are mapped before the first hole. */
uint64_t memory_mapped_size(const struct image *image, uint64_t address, uint64_t size);

static inline bool memory_is_mapped(const struct image *image, uint64_t address, uint64_t size)
{
    return memory_mapped_size(image, address, size) == size;
}

enum { WINDOW_MAX_SIZE = 128 << 10 };

/* For reading forwards. It reads further ahead while the addresses lie close together, and little after a jump. */
struct window {
    const struct image *image;
    uint64_t start;
    size_t size;
    uint64_t words[WINDOW_MAX_SIZE / sizeof(uint64_t)];
};

/* Free it with free. */
struct window *window_new(const struct image *image);

const void *window_move(struct window *window, uint64_t address, size_t size);

/* At most a KiB from an address that is a multiple of 8, valid until the next call; or NULL. */
static inline const void *window_at(struct window *window, uint64_t address, size_t size)
{
    const uint64_t offset = address - window->start;
    if (offset < window->size && size <= window->size - offset)
        return (const char *)window->words + offset;
    return window_move(window, address, size);
}

#endif
