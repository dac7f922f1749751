/* Words for the user, on standard error. Main thread only. */
#ifndef CLI_MESSAGE_H
#define CLI_MESSAGE_H

/* Prints one line, as safe text, after the name of this program. */
__attribute__((format(printf, 1, 2))) void message(const char *format, ...);

#endif
