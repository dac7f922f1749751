/* Any bytes as an APK. */
#include "fuzz.h"

#include "symbols/zip.h"

#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct fuzz_file file = fuzz_file(data, size);
    struct file_range range;
    if (zip_find(file.fd, "lib/arm64-v8a/libgame.so", &range))
        REQUIRE(range.size > 0 && range.offset + range.size <= size);
    close(file.fd);
    return 0;
}
