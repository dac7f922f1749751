/* The made-up game's libraries, functions and stacks. Sites bring their names, as those of a recording do. */
#include "base/mem.h"
#include "console/fake.h"

#include <check.h>
#include <stdio.h>
#include <string.h>

enum { MOST = 128, LONGEST = 256 };

static struct code_module modules[MOST] = {{.path = "", .name = "(unknown)", .build_id = ""}};
static struct code_site sites[MOST];
static struct code_stack stacks[MOST];
static uint32_t frames[4 * MOST];
static struct stack_table code = {.modules = modules,
                                  .sites = sites,
                                  .stacks = stacks,
                                  .frames = frames,
                                  .module_count = 1,
                                  .site_count = 1,
                                  .stack_count = 1};

/* What each stack was made from, and a copy that is cut into its names. */
static char descriptions[MOST][LONGEST], words[MOST][LONGEST];

static uint32_t find_module(const char *name)
{
    uint32_t id = 0;
    while (id < code.module_count && strcmp(modules[id].name, name) != 0)
        id++;
    if (id == code.module_count)
        modules[code.module_count++] = (struct code_module){.path = "", .name = name, .build_id = ""};
    return id;
}

static uint32_t find_site(uint32_t module, const char *function)
{
    uint32_t id = 1;
    while (id < code.site_count && (sites[id].module != module || strcmp(sites[id].stored.function, function) != 0))
        id++;
    ck_assert_uint_lt(id, MOST);
    if (id == code.site_count)
        sites[code.site_count++] =
            (struct code_site){.module = module, .offset = id, .stored = {function, "/src/game/server.c", 10 * id}};
    return id;
}

static uint32_t find_stack(const char *description)
{
    uint32_t id = 1;
    while (id < code.stack_count && strcmp(descriptions[id], description) != 0)
        id++;
    if (id < code.stack_count)
        return id;
    snprintf(descriptions[id], LONGEST, "%s", description);
    char *rest = memcpy(words[id], descriptions[id], LONGEST);
    const uint32_t module = find_module(strsep(&rest, " "));
    stacks[code.stack_count++].first = (uint32_t)code.frame_count;
    for (; rest; stacks[id].depth++)
        frames[code.frame_count++] = find_site(module, strsep(&rest, " "));
    return id;
}

void fake_set_code_row(const char *path, const char *description, bool recorded, int64_t bytes, int64_t blocks)
{
    struct fake_code_row wanted = {
        .stack = find_stack(description), .recorded = recorded, .bytes = bytes, .blocks = blocks};
    while (wanted.tag < game.tag_count && strcmp(game.tags[wanted.tag].path, path) != 0)
        wanted.tag++;
    ck_assert_uint_lt(wanted.tag, game.tag_count);

    size_t at = game.code_row_count;
    for (size_t i = 0; i < game.code_row_count; i++) {
        const struct fake_code_row *other = &game.code_rows[i];
        if (other->tag == wanted.tag && other->stack == wanted.stack && other->recorded == recorded) {
            at = i;
        } else if (other->tag == wanted.tag) {
            bytes += other->bytes;
            blocks += other->blocks;
        }
    }
    ck_assert_uint_lt(at, COUNT_OF(game.code_rows));
    game.code_rows[at] = wanted;
    game.code_row_count += at == game.code_row_count;
    fake_set_tag(path, bytes, blocks);
}

void fake_add_site_usages(struct snapshot *snapshot)
{
    snapshot->stacks_tag = snapshot_text(snapshot, game.stacks_tag, strlen(game.stacks_tag));
    for (const struct fake_code_row *code_row = game.code_rows; code_row < game.code_rows + game.code_row_count;
         code_row++) {
        struct site_usage usage = {.row = (uint32_t)code_row->tag,
                                   .site = frames[stacks[code_row->stack].first],
                                   .stack = code_row->recorded ? code_row->stack : 0,
                                   .bytes = code_row->bytes,
                                   .blocks = code_row->blocks};
        snapshot_add_site_usage(snapshot, &usage);
        if (code_row->recorded)
            continue;
        usage.kind = USAGE_ESTIMATE;
        usage.stack = code_row->stack;
        usage.variance = code_row->bytes / 1024 * 16; /* of a sample for every 16 KiB */
        snapshot_add_site_usage(snapshot, &usage);
    }
}

const struct stack_table *fake_code(const struct source *source)
{
    (void)source;
    code.started = game.started;
    return &code;
}
