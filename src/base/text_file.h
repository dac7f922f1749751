/* Reads a small text file as people save it: in any encoding of text_decode.h, with any line ending. Any thread. */
#ifndef BASE_TEXT_FILE_H
#define BASE_TEXT_FILE_H

#include "base/error.h"

/* Returns the text in UTF-8, with plain spaces and lines that end in \n, for the caller to free; or NULL. The file may
 * be a pipe. */
char *text_file_read(const char *path, struct error *error);

#endif
