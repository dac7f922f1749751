/* The nominal size of an image, with no padding, tiling or compression of the driver's. Any thread. */
#ifndef GRAPHICS_IMAGE_SIZE_H
#define GRAPHICS_IMAGE_SIZE_H

#include <stddef.h>
#include <stdint.h>

/* A format keeps so many texels in so many bits. An uncompressed one has blocks of one texel. */
struct texel_block {
    uint16_t bits;
    uint8_t width, height;
};

struct extent {
    uint32_t width, height, depth;
};

/* Both APIs number related formats in a row. */
struct format_range {
    uint32_t first, last;
    struct texel_block block;
};

/* A format that the table lacks is taken to have four bytes a texel. */
static inline struct texel_block format_block(const struct format_range *ranges, size_t count, uint32_t format)
{
    for (size_t i = 0; i < count; i++)
        if (format >= ranges[i].first && format <= ranges[i].last)
            return ranges[i].block;
    return (struct texel_block){32, 1, 1};
}

static inline uint64_t image_size(struct texel_block block, struct extent extent)
{
    const uint64_t columns = ((uint64_t)extent.width + block.width - 1) / block.width;
    const uint64_t rows = ((uint64_t)extent.height + block.height - 1) / block.height;
    return columns * rows * extent.depth * block.bits / 8;
}

/* For a row of a table: ROW(FOOTPRINT, WIDTH, HEIGHT) for each of ASTC's blocks, which have 128 bits. */
#define ASTC_FOOTPRINTS(ROW)                                                                                          \
    ROW(4x4, 4, 4), ROW(5x4, 5, 4), ROW(5x5, 5, 5), ROW(6x5, 6, 5), ROW(6x6, 6, 6), ROW(8x5, 8, 5), ROW(8x6, 8, 6),   \
        ROW(8x8, 8, 8), ROW(10x5, 10, 5), ROW(10x6, 10, 6), ROW(10x8, 10, 8), ROW(10x10, 10, 10), ROW(12x10, 12, 10), \
        ROW(12x12, 12, 12)

#endif
