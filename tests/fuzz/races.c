/* Drives the tracker from several threads, for ThreadSanitizer. It links everything but the hooks, and does their part
 * itself for blocks in an arena that nothing writes to.
 *
 * A reader of the ring races with the writer by design, and finds out afterwards which bytes to trust. So it reads as
 * the console does, from the file, where ThreadSanitizer has nothing to see; what holds it to account is that each
 * record it accepts must be whole. */
#include "base/hash.h"
#include "base/varint.h"
#include "segment/ring_cursor.h"
#include "source/live/segment_file.h"
#include "tracker/heap/large_blocks.h"
#include "tracker/mappings.h"
#include "tracker/ranges.h"
#include "tracker/tracker.h"

#include <fcntl.h>
#include <glob.h>
#include <llm/llm.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

enum { WAVES = 3, THREADS = 4, ROUNDS = 4000, SLOTS = 256, TAGS = 40, ASSETS = 500, PAGE = 4096 };
enum { MARK_SIZE = 200, WIDEST_BLOCK = 1 << 16 };

/* A block passes between threads under its slot's lock, as it would under an allocator's. */
static struct slot {
    pthread_mutex_t lock;
    size_t size; /* 0 while it is free */
} slots[SLOTS];

static atomic_bool finished;
static int segment_fd;

static _Noreturn void fail(const char *condition, int line)
{
    fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, line, condition);
    abort();
}

/* The first half are tightly packed, so that threads write neighbouring cells of the map. */
static size_t room_of(size_t slot)
{
    return slot < SLOTS / 2 ? 32 : WIDEST_BLOCK;
}

static const void *address_of(size_t slot)
{
    static _Alignas(PAGE) char arena[SLOTS * WIDEST_BLOCK];
    return arena + slot * room_of(slot);
}

static __attribute__((noinline)) void allocate_or_free(unsigned *seed)
{
    const size_t index = (size_t)rand_r(seed) % SLOTS;
    struct slot *slot = &slots[index];
    struct bucket removed;
    pthread_mutex_lock(&slot->lock);
    CHECK(tracker_enter());
    if (slot->size == 0) {
        slot->size = 1 + ((size_t)rand_r(seed) % room_of(index) >> rand_r(seed) % 8);
        if (!heap_try_to_add(address_of(index), slot->size, CALLER_ADDRESS(), CALLER_SP()))
            heap_add_slowly(address_of(index), slot->size, CALLER_FRAME());
    } else if (rand_r(seed) % 2 && heap_try_to_remove(address_of(index), &removed)) {
        CHECK(removed.size == slot->size);
        slot->size = 0;
    } else if (rand_r(seed) % 2 && large_try_to_remove(address_of(index))) {
        slot->size = 0;
    } else {
        const struct block block = heap_begin_resize(address_of(index));
        CHECK(block.size == slot->size);
        heap_end_resize(address_of(index), block, NULL, 0, true, CALLER_FRAME());
        slot->size = 0;
    }
    tracker_leave();
    pthread_mutex_unlock(&slot->lock);
}

/* Until it has a lease, which the others revoke as they raise their peaks. */
static void churn_a_large_block(uintptr_t thread)
{
    static _Alignas(PAGE) char blocks[WAVES * THREADS + 1][PAGE];
    CHECK(tracker_enter());
    for (int i = 0; i < 400; i++) {
        heap_add_slowly(blocks[thread + 1], 100000, CALLER_FRAME());
        heap_remove_slowly(blocks[thread + 1]);
    }
    tracker_leave();
}

static void map_and_report(uintptr_t thread, unsigned *seed)
{
    const char *pages = (const char *)(0x40000000 + thread * 16 * PAGE);
    mappings_add(pages, 8 * PAGE, false, CALLER_FRAME());
    ranges_remove(pages + rand_r(seed) % 8 * PAGE, PAGE, ranges_ticket());
    llm_report_alloc(LLM_KIND_POOL, pages, 100, LLM_UNTAGGED);
    llm_report_move(LLM_KIND_POOL, pages, pages + 1);
    llm_report_free(LLM_KIND_POOL, pages + 1);
}

/* All of its text follows from its first eight characters. */
static void make_mark(char text[MARK_SIZE + 1], uint32_t word)
{
    for (char *at = text; at < text + MARK_SIZE; at += 8, word = hash_word(word + 1))
        snprintf(at, 9, "%08x", word);
}

static void *work(void *number)
{
    unsigned seed = (unsigned)(uintptr_t)number;
    for (int round = 0; round < ROUNDS; round++) {
        char name[MARK_SIZE + 1];
        if (round % 100 == 0)
            churn_a_large_block((uintptr_t)number);
        snprintf(name, sizeof name, "Group%d/Tag%d", round % 5, rand_r(&seed) % TAGS);
        const llm_tag tag = llm_tag_register(name, NULL);
        LLM_SCOPE(tag);
        LLM_PLATFORM_SCOPE(tag);
        snprintf(name, sizeof name, "Asset%d", rand_r(&seed) % ASSETS);
        LLM_SCOPE_ASSET(name);
        for (int i = 0; i < 8; i++)
            allocate_or_free(&seed);
        if (round % 16 != 0)
            continue;
        map_and_report((uintptr_t)number, &seed);
        make_mark(name, (uint32_t)rand_r(&seed));
        llm_mark(name);
        llm_frame();
    }
    return NULL;
}

static void check_record(const struct wire_record *record, const uint8_t *body)
{
    if (record->type == WIRE_RECORD_MARK) {
        char first[9] = "", expected[MARK_SIZE + 1];
        CHECK(record->size == MARK_SIZE);
        make_mark(expected, (uint32_t)strtoul(memcpy(first, body, 8), NULL, 16));
        CHECK(memcmp(body, expected, MARK_SIZE) == 0);
        return;
    }
    if (record->type == WIRE_RECORD_RSS) {
        struct wire_rss rss;
        CHECK(record->size == sizeof rss);
        memcpy(&rss, body, sizeof rss);
        CHECK(rss.time > 0 && rss.file_backed <= rss.resident && rss.resident <= rss.address_space);
        return;
    }
    CHECK(record->type == WIRE_RECORD_SAMPLE);
    struct varint_reader in = {.at = body, .end = body + record->size};
    varint_get(&in);
    varint_get(&in);
    for (int64_t last = -1; in.at < in.end;) {
        const int64_t tag = varint_get(&in), use = varint_get(&in);
        for (int figure = 0; figure < 3; figure++)
            varint_get(&in);
        CHECK(!in.failed && tag > last && use == WIRE_USE_HEAP);
        last = tag;
    }
}

/* Starts from the oldest record every time, since that is where the writer overwrites. */
static void *read_ring(void *records)
{
    struct section_cache reader = {0};
    struct error error;
    CHECK(section_cache_open(&reader, segment_file_io(&segment_fd), &error));
    while (!finished) {
        struct ring_cursor cursor = {0};
        struct wire_record record;
        const uint8_t *body;
        enum read_result result;
        CHECK(ring_cursor_fill(&cursor, WIRE_RING, &reader, &error));
        for (; (result = ring_cursor_next(&cursor, &record, &body, &error)) == READ_OK; ++*(size_t *)records)
            check_record(&record, body);
        CHECK(result == READ_END);
        ring_cursor_free(&cursor);
    }
    section_cache_close(&reader);
    return NULL;
}

static void check_figures(void)
{
    int64_t bytes = 0, blocks = 0;
    for (size_t i = 0; i < SLOTS; i++) {
        bytes += (int64_t)slots[i].size;
        blocks += slots[i].size != 0;
    }
    struct error error;
    struct snapshot snapshot = {0};
    struct segment_reader *reader = segment_reader_open(segment_file_io(&segment_fd), &error);
    CHECK(reader && segment_reader_now(reader, "", &snapshot, &error));
    const struct row *heap = snapshot_find(&snapshot, GROUP_DEFAULT, "Heap");
    CHECK(heap->bytes == bytes && heap->blocks == blocks);
    for (size_t i = 0; i < snapshot.loss_count; i++)
        CHECK(snapshot.losses[i].count == 0);
    snapshot_free(&snapshot);
    segment_reader_close(reader);
}

/* Later waves take over the parts that the threads of earlier ones gave back. */
int main(void)
{
    glob_t found;
    setenv("LLM_DIR", "segments", 1);
    CHECK(llm_init("-LLMTAGSETS=Assets,Threads,Sizes -LLMSTACKS=Group1") &&
          glob("segments/*.llmseg", 0, NULL, &found) == 0 && found.gl_pathc == 1);
    segment_fd = open(found.gl_pathv[0], O_RDONLY);
    for (size_t i = 0; i < SLOTS; i++)
        pthread_mutex_init(&slots[i].lock, NULL);

    size_t records = 0;
    pthread_t reader, workers[THREADS];
    CHECK(pthread_create(&reader, NULL, read_ring, &records) == 0);
    for (uintptr_t wave = 0; wave < WAVES; wave++) {
        for (uintptr_t i = 0; i < THREADS; i++)
            CHECK(pthread_create(&workers[i], NULL, work, (void *)(wave * THREADS + i)) == 0);
        for (size_t i = 0; i < THREADS; i++)
            pthread_join(workers[i], NULL);
    }
    finished = true;
    pthread_join(reader, NULL);

    check_figures();
    const uint64_t laps = segment.header->ring.head / segment.sections[WIRE_RING].capacity;
    CHECK(records > 0 && laps >= 2);
    printf("%zu records checked in %d laps of the ring\n", records, (int)laps);
    return 0;
}
