/* Keeps the memory that a recording can claim in proportion to its size. Every count in a file is already limited by
 * the bytes that follow it, which is enough for items that take less than QUOTA_PER_BYTE. Whatever can take more spends
 * from the quota first: a row, a site's usage, a table, and each use of what the file shares by number, which is texts
 * and stack frames. Real recordings stay far below it. A zeroed quota has nothing spent. One thread at a time. */
#ifndef RECORDING_READ_QUOTA_H
#define RECORDING_READ_QUOTA_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { QUOTA_BASE = 128 << 20, QUOTA_PER_BYTE = 32 };

struct quota {
    uint64_t file_bytes, spent;
};

static inline bool quota_holds(const struct quota *quota)
{
    return quota->spent <= QUOTA_BASE + QUOTA_PER_BYTE * quota->file_bytes;
}

/* False if the file cannot account for that much, and so is damaged. */
static inline bool quota_spend(struct quota *quota, uint64_t count, size_t size)
{
    quota->spent += count * size;
    return quota_holds(quota);
}

/* For a text that is about to be copied, or NULL. Gives "" once the quota is used up. */
static inline const char *quota_text(struct quota *quota, const char *text)
{
    return !text || quota_spend(quota, 1, strlen(text)) ? text : "";
}

#endif
