#include "scan/tables/origin_names.h"

#include "attribution/function_sets.h"
#include "attribution/rules_apply.h"
#include "base/xalloc.h"
#include "segment/row_name.h"

#include <stdlib.h>
#include <string.h>

bool origin_names_read(struct origin_names *names, struct segment_reader *reader, struct read_options *read_options,
                       int32_t pid, struct error *error)
{
    struct section_cache *sections = segment_reader_sections(reader);
    /* Taking a snapshot brings the cached accounts, names and stacks up to date. */
    if (!segment_reader_now(reader, "", &names->texts, error) || !tag_names_update(&names->tags, sections, error))
        return false;
    site_names_update(&names->sites, segment_reader_stacks(reader), read_options, pid, false);
    site_names_take_late_names(&names->sites, pid);
    names->sections = sections;
    return true;
}

void origin_names_free(struct origin_names *names)
{
    tag_names_free(&names->tags);
    site_names_free(&names->sites);
    snapshot_free(&names->texts);
}

/* NULL unless all its ids are in range: the number comes from the program's own memory. */
static const struct wire_key *key_of(const struct origin_names *names, uint32_t account)
{
    if (!names->sections || account == 0 || account >= names->sections->copies[WIRE_ACCOUNTS].count)
        return NULL;
    const struct wire_account *item = section_item(&names->sections->copies[WIRE_ACCOUNTS], account);
    const struct stack_table *code = names->sites.code;
    const bool is_sound = item->key.tag < names->tags.tags.count && item->key.site < code->site_count &&
                          item->key.stack < code->stack_count;
    return is_sound ? &item->key : NULL;
}

uint32_t origin_stack(const struct origin_names *names, struct block_origin origin)
{
    const struct wire_key *exact = key_of(names, origin.account), *sampled = key_of(names, origin.estimate);
    return exact && exact->stack != 0 ? exact->stack : sampled ? sampled->stack : 0;
}

static const char *unknown_name(const struct origin_names *names)
{
    if (!names->sections)
        return "(blocks)";
    return names->sections->opened.attached ? builtin_row_name(BUILTIN_EARLIER) : "(unknown)";
}

static struct site_usage usage_of(const struct origin_names *names, const struct wire_key *key,
                                  struct block_origin origin)
{
    return (struct site_usage){.site = key->site, .stack = origin_stack(names, origin)};
}

const char *origin_function(struct origin_names *names, struct block_origin origin)
{
    const struct wire_key *key = key_of(names, origin.account);
    if (!key)
        return unknown_name(names);
    const struct site_usage usage = usage_of(names, key, origin);
    const uint32_t charged = site_names_charged_function(&names->sites, &usage);
    const struct named_function *function = &names->sites.functions[charged];
    if (usage.stack != 0 || function->role < ROLE_ALLOCATOR)
        return function->row;
    char *name = xformat("%s" UNSAMPLED_SUFFIX, function->row);
    const char *kept = snapshot_text(&names->texts, name, strlen(name));
    free(name);
    return kept;
}

const char *origin_tag(struct origin_names *names, struct block_origin origin)
{
    const struct wire_key *key = key_of(names, origin.account);
    if (!key)
        return unknown_name(names);
    if (key->tag == WIRE_ID_OUTSIDE)
        return "(paused)";
    struct site_usage usage = usage_of(names, key, origin);
    if (key->thread >= WIRE_ID_FIRST && key->thread < names->tags.threads.count)
        usage.thread = row_name(&names->texts, FAMILY_SET, &names->tags, &names->tags.threads, key->thread);
    const char *ruled = key->tag == WIRE_ID_UNTAGGED ? rules_tag_of(&names->sites, &usage) : NULL;
    return ruled ? ruled : row_name(&names->texts, FAMILY_HEAP, &names->tags, &names->tags.tags, key->tag);
}

static struct origin_frame frame_at(struct origin_names *names, uint32_t site)
{
    const struct code_name code = site_names_describe(&names->sites, site);
    struct origin_frame frame = {names->sites.functions[names->sites.sites[site].function].row, ""};
    if (code.file) {
        const char *slash = strrchr(code.file, '/');
        const struct text line = text_format("%s:%u", slash ? slash + 1 : code.file, code.line);
        frame.line =
            strlen(line.text) + 1 < sizeof line.text ? snapshot_text(&names->texts, line.text, strlen(line.text)) : "";
    }
    return frame;
}

/* What lies beyond tells nothing, in a program whose main has no name too. */
static bool starts_thread(const char *function)
{
    return strncmp(function, "__libc_start", strlen("__libc_start")) == 0 || strcmp(function, "start_thread") == 0;
}

size_t origin_frames(struct origin_names *names, struct block_origin origin, struct origin_frame *frames,
                     size_t capacity)
{
    const struct wire_key *key = key_of(names, origin.account);
    if (!key)
        return 0;
    const uint32_t id = origin_stack(names, origin);
    const struct code_stack *stack = &names->sites.code->stacks[id];
    if (stack->depth == 0) {
        *frames = frame_at(names, key->site);
        return 1;
    }
    size_t count = 0;
    for (size_t i = site_names_charged_frame(&names->sites, id); i < stack->depth && count < capacity; i++) {
        const uint32_t site = names->sites.code->frames[stack->first + i];
        const struct named_function *function = &names->sites.functions[names->sites.sites[site].function];
        if (count > 0 && starts_thread(function->name))
            break;
        frames[count++] = frame_at(names, site);
        if (function->role == ROLE_MAIN)
            break;
    }
    return count;
}
