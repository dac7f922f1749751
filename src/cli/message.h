/* Words for the user, on standard error. Main thread only. */
#ifndef CLI_MESSAGE_H
#define CLI_MESSAGE_H

#include <stdint.h>

/* Prints one line, as safe text, after the name of this program. */
__attribute__((format(printf, 1, 2))) void message(const char *format, ...);

struct mebibytes {
    char text[24];
};

/* With two decimals and no unit; "n/a" for UNAVAILABLE. */
struct mebibytes mebibytes(int64_t bytes);

#endif
