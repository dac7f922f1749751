/* Any bytes as another process's seccomp filter. */
#include "inject/filter.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    filter_judge((const void *)data, size / sizeof(struct sock_filter), 1, 2);
    return 0;
}
