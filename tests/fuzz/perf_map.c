/* Any bytes as a perf map, read in two parts as if it had grown. */
#include "fuzz.h"

#include "symbols/perf_map.h"

#include <string.h>
#include <unistd.h>

static void read_bytes(struct perf_map *map, const uint8_t *data, size_t size)
{
    const struct fuzz_file file = fuzz_file(data, size);
    perf_map_read(map, file.fd);
    close(file.fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct perf_map whole = {0}, grown = {0};
    read_bytes(&whole, data, size);
    read_bytes(&grown, data, size / 2);
    read_bytes(&grown, data, size);
    REQUIRE(whole.count == grown.count);
    for (uint64_t address = 1; address != 0; address <<= 1) {
        const char *name = perf_map_find(&whole, address, 0), *other = perf_map_find(&grown, address, 0);
        REQUIRE(name ? other && *name && fuzz_is_safe(name) && strcmp(name, other) == 0 : !other);
    }
    perf_map_free(&whole);
    perf_map_free(&grown);
    return 0;
}
