/* A segment built in memory, as a host would leave it, and a made-up /proc folder to go with it. */
#ifndef TESTS_SEGMENT_BUILDER_H
#define TESTS_SEGMENT_BUILDER_H

#include "segment/segment_reader.h"
#include "support/suite.h"
#include "wire/layout.h"
#include "wire/ring.h"

#define KIB INT64_C(1024)
#define MIB (KIB * KIB)
#define BUILT_AT_WALL INT64_C(1798182000000000000)

enum { BUILT_PID = 4121, BUILT_RING_SIZE = 4096 };

struct built {
    struct wire_header *header; /* the first of `size` bytes */
    size_t size;
    void (*before_read)(struct built *built, uint64_t offset); /* lets a test play a busy host */
    bool read_only;
    struct segment_reader *reader;
    struct snapshot snapshot;
};

/* `names` is the room in each table of names. */
struct built *built_new(uint32_t names);
void built_free(struct built *built);
struct segment_io built_io(struct built *built);

void *built_item(struct built *built, enum wire_section_id section, uint32_t index);
uint32_t built_name(struct built *built, enum wire_section_id section, const char *text);

/* Creates the ancestors too, and marks them all with `uses`. */
uint32_t built_tag(struct built *built, const char *path, uint32_t uses);
struct wire_tag *built_tag_at(struct built *built, uint32_t id);

/* Adds to a heap tag's own gauge. */
uint32_t built_heap(struct built *built, const char *path, int64_t bytes, int64_t blocks);

uint32_t built_account(struct built *built, uint32_t tag, uint32_t asset);

/* An account with those counters. A heap account's go to its tag's gauge too. */
uint32_t built_counted_account(struct built *built, struct wire_key key, int64_t bytes, int64_t blocks);
struct wire_account *built_account_at(struct built *built, uint32_t id);

/* A build id is one byte here, or none for 0. */
uint32_t built_module(struct built *built, const char *path, uint8_t build_id);
uint32_t built_site(struct built *built, uint32_t module, uint64_t offset);
uint32_t built_stack(struct built *built, uint32_t inner_site, uint32_t outer_site);

/* A range under the account's tag. */
void built_mapping(struct built *built, uint64_t start, uint64_t end, uint32_t account);

struct wire_thread *built_thread(struct built *built);
void built_delta(struct wire_thread *thread, size_t slot, uint32_t account, int64_t bytes, int64_t blocks);
void built_range(struct built *built, uint64_t start, uint64_t end, enum wire_owner owner, uint32_t id);

void built_record(struct built *built, uint16_t type, uint16_t flags, int64_t time, const void *body, size_t size);
void built_sample(struct built *built, int64_t time, const int64_t *numbers, size_t count);

/* A record of the ACCOUNT_RING, which must not wrap. */
void built_account_sample(struct built *built, uint16_t type, int64_t time, const int64_t *numbers, size_t count);

/* Copies the READING section into the ring. */
void built_record_reading(struct built *built);

/* Samples, with a segment reader that is opened at first need, and checks what must hold of every snapshot. */
const struct snapshot *built_now(struct built *built, const char *proc);
void built_change_reader(struct built *built);

/* Writes a file below the test folder, creating folders on the way. */
__attribute__((format(printf, 2, 3))) void write_file(const char *name, const char *format, ...);
const char *path_of(const char *name);

/* An empty process folder with a `status`. proc_map adds an entry to its smaps, given its first line. */
const char *proc_new(void);
void proc_map(const char *heading, int64_t resident, const char *flags);
void proc_pages(uint64_t start, size_t count, uint64_t entry);

void expect_sound(const struct snapshot *snapshot);
void expect_sound_site_usages(const struct snapshot *snapshot, const struct stack_table *code);
const struct row *row_of(const struct snapshot *snapshot, enum group_id group, const char *name);
bool warns(const struct snapshot *snapshot, const char *words);

#define EXPECT_BYTES(snapshot, group, name, expected) ck_assert_int_eq(row_of(snapshot, group, name)->bytes, expected)
#define EXPECT_TEXT(text, words) ck_assert_msg(strstr(text, words), "no '%s' in '%s'", words, text)

#endif
