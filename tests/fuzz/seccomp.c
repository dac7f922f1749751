/* Any bytes as a seccomp filter, which the tracker runs before the kernel has checked it. */
#include "tracker/os/seccomp.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const long calls[][SECCOMP_CALL_WORDS] = {{0}, {9, 0, 4096, 3, 34, -1, 0}, {-1, -1, -1, -1, -1, -1, -1}};
    const struct bpf_program program = {(uint16_t)(size / sizeof(struct bpf_step)), (const void *)data};
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        seccomp_program_allows(&program, calls[i]);
    return 0;
}
