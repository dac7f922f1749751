/* list_blocks PID [SEGMENT]: prints "block ADDRESS SIZE ORIGIN" for each heap block, "pinned_by ORIGIN BYTES", and a
 * line for each sum. With a segment, the tracker's map is read too. */
#include "scan/blocks/blocks.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void print(const struct heap_blocks *blocks)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < blocks->count; i++) {
        printf("block %" PRIx64 " %" PRIu64 " %" PRIu32 "\n", blocks->addresses[i], heap_block_size(blocks, i),
               heap_block_origin(blocks, i));
        bytes += heap_block_size(blocks, i);
    }
    printf("count %zu\nbytes %" PRIu64 "\n", blocks->count, bytes);

    const struct unused_memory *unused = &blocks->unused;
    if (!unused->is_known)
        return;
    printf("releasable %" PRId64 "\npinned %" PRId64 "\nheaders %" PRId64 "\n", unused->releasable, unused->pinned,
           unused->headers);
    for (size_t i = 0; i < blocks->origin_count; i++)
        printf("pinned_by %zu %" PRId64 "\n", i, unused->pinned_by[i]);
}

static bool list(struct image *image, const struct wire_block_map *map, struct error *error)
{
    struct heap_layout *layout = heap_layout_find(image, map, error);
    if (!layout)
        return false;
    const struct image_rules rules = heap_layout_rules(layout);
    struct heap_blocks blocks;
    const bool is_read =
        image_freeze(image, &rules, true, error) && heap_blocks_read(&blocks, layout, image, NULL, error);
    heap_layout_free(layout);
    if (is_read) {
        print(&blocks);
        heap_blocks_free(&blocks);
    }
    return is_read;
}

int main(int argc, char **argv)
{
    struct wire_block_map map;
    if (argc < 2 || (argc > 2 && pread(open(argv[2], O_RDONLY), &map, sizeof map,
                                       offsetof(struct wire_header, block_map)) != sizeof map))
        return 1;
    struct error error;
    struct image *image = image_open((int32_t)strtol(argv[1], NULL, 10), &error);
    const bool is_listed = image && list(image, argc > 2 ? &map : NULL, &error);
    if (image)
        image_close(image);
    if (!is_listed)
        fprintf(stderr, "%s\n", error.text);
    return is_listed ? 0 : 2;
}
