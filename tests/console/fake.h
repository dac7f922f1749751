/* A made-up game behind the source interface, with the numbers of the manual's first screen. Tests change `game`. */
#ifndef TESTS_CONSOLE_FAKE_H
#define TESTS_CONSOLE_FAKE_H

#include "source/source.h"

#define MIB INT64_C(1048576)

struct fake_tag {
    char path[256];
    int64_t bytes, blocks; /* its own */
    int64_t allocated;
    int64_t peak; /* with its children */
};

/* Blocks from one stack, which was either recorded or sampled. */
struct fake_code_row {
    size_t tag;
    uint32_t stack;
    bool recorded;
    int64_t bytes, blocks;
};

struct fake_game {
    int64_t started, time, measured_age; /* the age is UNAVAILABLE if nothing was measured */
    enum process_state state;
    struct fake_tag tags[64]; /* parents first */
    size_t tag_count;
    bool assets_on, unreadable;
    int asset_count;
    int64_t terrain; /* mapped, beyond the 40 MiB at the start */
    char warnings[8][256];
    size_t warning_count;
    struct mark marks[8];
    size_t mark_count;
    struct snapshot ring[64];
    size_t ring_count;
    struct fake_code_row code_rows[32];
    size_t code_row_count;
    char stacks_tag[256];
};

extern struct fake_game game;

void fake_reset(void);

/* Sets a tag's own bytes and blocks, adding it if it is new. */
void fake_set_tag(const char *path, int64_t bytes, int64_t blocks);

/* Sets what one stack holds under a tag that exists. From then on the tag holds only what its stacks do. `description`
 * is "LIBRARY FUNCTION CALLER...". */
void fake_set_code_row(const char *path, const char *description, bool recorded, int64_t bytes, int64_t blocks);

/* For fake.c, from fake_code.c. */
void fake_add_site_usages(struct snapshot *snapshot);
const struct stack_table *fake_code(const struct source *source);

/* Puts the present into the ring. */
void fake_sample(void);

struct source *fake_open(bool as_recording);

#endif
