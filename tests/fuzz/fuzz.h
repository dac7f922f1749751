/* What the libFuzzer targets share. .ci/sanitize builds and runs them. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "source/source.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Makes a failure, like a crash, something that libFuzzer keeps the input of. */
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *condition, const char *file, int line);

/* The bytes as a file, which lasts until the caller closes `fd`. */
struct fuzz_file {
    int fd;
    char path[32];
};
struct fuzz_file fuzz_file(const uint8_t *bytes, size_t size);

/* Whether it is safe text (base/text.h). */
bool fuzz_is_safe(const char *text);

/* Opens the bytes as a TARGET, and takes its past and its present through JSON and the console's plain view.
 * `inspect`, which may be NULL, sees each snapshot. */
void fuzz_target(const uint8_t *bytes, size_t size, void (*inspect)(const struct snapshot *snapshot));

/* The totals add up, and no two rows of a group have one name. */
void fuzz_require_sound(const struct snapshot *snapshot);

#endif
