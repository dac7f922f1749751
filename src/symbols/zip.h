/* Finds a file that is stored without compression in a zip archive, as Android's loader needs a library in an APK to
 * be. Safe on any thread. */
#ifndef SYMBOLS_ZIP_H
#define SYMBOLS_ZIP_H

#include <stdbool.h>
#include <stdint.h>

/* Android's loader writes such a file's path as ARCHIVE!/NAME. */
#define ZIP_SEPARATOR "!/"

struct file_range {
    uint64_t offset, size;
};

/* The range lies inside the archive, and is not empty. An archive that needs ZIP64 has no files. */
bool zip_find(int fd, const char *name, struct file_range *range);

#endif
