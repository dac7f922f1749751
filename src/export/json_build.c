#include "export/json_build.h"

#include "base/text_sanitize.h"
#include "snapshot/snapshot.h"

#include <stdlib.h>
#include <string.h>

json_t *json_put(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) != 0)
        abort();
    return value;
}

json_t *json_push(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) != 0)
        abort();
    return value;
}

json_t *json_text(const char *text)
{
    return json_text_part(text, strlen(text));
}

json_t *json_text_part(const char *text, size_t length)
{
    char safe[2048];
    text_sanitize(safe, sizeof safe, text, length);
    return json_string(safe);
}

json_t *json_integer_or_null(int64_t value)
{
    return value == UNAVAILABLE ? json_null() : json_integer(value);
}

json_t *json_texts(const char *const *texts, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_push(array, json_text(texts[i]));
    return array;
}

const char *json_optional(const char *text)
{
    return *text ? text : NULL;
}
