/* Any bytes as a Go program's table of functions. */
#include "fuzz.h"

#include "symbols/go_functions.h"

static void check(void *table_size, uint64_t start, uint64_t size, size_t name)
{
    (void)start;
    REQUIRE(size > 0 && name < *(const size_t *)table_size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    go_functions_visit(data, size, check, &size);
    return 0;
}
