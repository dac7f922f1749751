/* Building JSON with jansson, which allocates through base/xalloc.h. Safe on any thread. */
#ifndef EXPORT_JSON_BUILD_H
#define EXPORT_JSON_BUILD_H

#include <jansson.h>
#include <stdint.h>

/* These hand `value` over to its container, and return it. They abort on what jansson refuses: a NULL value, or a key
 * that is not UTF-8. Safe text and finite numbers give neither. */
json_t *json_put(json_t *object, const char *key, json_t *value);
json_t *json_push(json_t *array, json_t *value);

/* A string of at most 2,047 bytes. The text is made safe first, since it may have been cut in mid-character. */
json_t *json_text(const char *text);
json_t *json_text_part(const char *text, size_t length);
json_t *json_texts(const char *const *texts, size_t count); /* an array of them */

/* UNAVAILABLE becomes null. */
json_t *json_integer_or_null(int64_t value);

/* NULL for "", for json_pack's "s?" and "s*". */
const char *json_optional(const char *text);

#endif
