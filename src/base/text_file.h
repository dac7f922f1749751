/* A small text file as people save it: UTF-8 or UTF-16, with or without a byte order mark, with any line ending. Safe
 * on any thread. */
#ifndef BASE_TEXT_FILE_H
#define BASE_TEXT_FILE_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* Gives the text in UTF-8, with plain spaces and lines that end in \n, for the caller to free; or NULL. It may be a
 * pipe. */
char *text_file_read(const char *path, struct error *error);

enum text_encoding { TEXT_UTF8, TEXT_UTF16_LITTLE, TEXT_UTF16_BIG };

/* From a file's first bytes. Without a mark, UTF-16 shows by the zero in its first character. */
enum text_encoding text_encoding_of(const uint8_t *bytes, size_t size);

/* Writes at most three bytes of UTF-8 for each two, and returns their end. */
char *text_from_utf16(char *out, const uint8_t *bytes, size_t size, bool big_endian);

#endif
