#include "attribution/read_options.h"

#include "base/xalloc.h"
#include "snapshot/builtin_rows.h"

#include <stdlib.h>

struct read_options *read_options_new(void)
{
    return read_options_share(mem_new(sizeof(struct read_options)));
}

struct read_options *read_options_share(struct read_options *read_options)
{
    if (read_options)
        read_options->users++;
    return read_options;
}

void read_options_release(struct read_options *read_options)
{
    if (!read_options || --read_options->users > 0)
        return;
    for (size_t i = 0; i < read_options->wrapper_count; i++)
        free(read_options->wrappers[i]);
    mem_free(read_options->wrappers);
    rules_free(&read_options->rules);
    symbol_dirs_free(&read_options->dirs);
    event_logs_free(&read_options->logs);
    mem_free(read_options);
}

void read_options_add_wrapper(struct read_options *read_options, const char *glob)
{
    XRESERVE(read_options->wrappers, read_options->wrapper_capacity, read_options->wrapper_count + 1);
    read_options->wrappers[read_options->wrapper_count++] = xcopy_text(glob);
    read_options->wrappers_version++;
}

bool read_options_undo_wrapper(struct read_options *read_options, struct text *glob)
{
    if (!read_options || read_options->undoable_wrappers == 0)
        return false;
    char *latest = read_options->wrappers[--read_options->wrapper_count];
    *glob = text_format("%s", latest);
    free(latest);
    read_options->undoable_wrappers--;
    read_options->wrappers_version++;
    return true;
}

const char *read_options_tag_in_host(const struct read_options *read_options, const char *tag)
{
    for (size_t i = 0; read_options && i < read_options->rules.count; i++)
        if (read_options->rules.items[i].tag && tag_is_under(read_options->rules.items[i].tag, tag))
            return builtin_row_name(BUILTIN_UNTAGGED);
    return tag;
}
