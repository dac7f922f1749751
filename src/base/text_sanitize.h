/* For text that ought to be safe already (text.h), such as what a file holds. Any thread. */
#ifndef BASE_TEXT_SANITIZE_H
#define BASE_TEXT_SANITIZE_H

#include "base/text.h"

/* As text_escape, but it leaves escapes as they are, so safe text comes out unchanged. `size` must not be 0. */
size_t text_sanitize(char *out, size_t size, const char *text, size_t length);

/* Safe text in at most so many columns, with "..." where it was cut. */
struct text text_within(const char *text, size_t width);

#endif
