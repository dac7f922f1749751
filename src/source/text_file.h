/* A small text file as people save it: UTF-8 or UTF-16, with or without a byte order mark, with any line ending. Safe
 * on any thread. */
#ifndef SOURCE_TEXT_FILE_H
#define SOURCE_TEXT_FILE_H

#include "base/error.h"

/* Gives the text in UTF-8, with plain spaces and lines that end in \n, for the caller to free; or NULL. It may be a
 * pipe. */
char *text_file_read(const char *path, struct error *error);

#endif
