#include "attribution/read_options.h"

#include "base/mem.h"

#include <stdlib.h>
#include <string.h>

struct lens *lens_new(void)
{
    return lens_share(mem_new(sizeof(struct lens)));
}

struct lens *lens_share(struct lens *lens)
{
    if (lens)
        lens->users++;
    return lens;
}

void lens_release(struct lens *lens)
{
    if (!lens || --lens->users > 0)
        return;
    for (size_t i = 0; i < lens->wrapper_count; i++)
        free(lens->wrappers[i]);
    mem_free(lens->wrappers);
    rules_free(&lens->rules);
    store_free(&lens->store);
    event_logs_free(&lens->logs);
    mem_free(lens);
}

bool lens_add_wrapper(struct lens *lens, const char *glob, struct error *error)
{
    char *copy = MEM_RESERVE(lens->wrappers, lens->wrapper_capacity, lens->wrapper_count + 1) ? strdup(glob) : NULL;
    if (!copy)
        return error_set(error, "there is no memory for the wrapper '%s'", glob);
    lens->wrappers[lens->wrapper_count++] = copy;
    return true;
}

const char *lens_tag_in_host(const struct lens *lens, const char *tag)
{
    for (size_t i = 0; lens && i < lens->rules.count; i++)
        if (lens->rules.items[i].tag && tag_is_under(lens->rules.items[i].tag, tag))
            return "Untagged";
    return tag;
}
