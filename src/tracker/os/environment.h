/* Reading an environment without getenv, which a shell may replace with one that is not ready yet. */
#ifndef TRACKER_OS_ENVIRONMENT_H
#define TRACKER_OS_ENVIRONMENT_H

#include <stddef.h>
#include <string.h>

/* NULL unless the entry is that variable's. */
static inline const char *environment_entry_value(const char *entry, const char *name)
{
    const size_t length = strlen(name);
    return strncmp(entry, name, length) == 0 && entry[length] == '=' ? entry + length + 1 : NULL;
}

/* NULL if the variable is not set. The environment may be NULL. */
static inline const char *environment_value(char *const *environment, const char *name)
{
    const char *value = NULL;
    for (; environment && *environment && !value; environment++)
        value = environment_entry_value(*environment, name);
    return value;
}

#endif
