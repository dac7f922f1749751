#include "symbols/file_cache.h"

#include "base/xalloc.h"
#include "symbols/unpack.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* A generation begins with the first new file after a release, so about once for each process that brings new files. A
 * file stays until so many have passed without it, however many files each of them has. */
enum { IDLE_GENERATIONS = 16 };

struct cached_file {
    struct elf_file identity; /* its handles are stale */
    size_t users;
    uint64_t released_in; /* a generation */
    struct cached_file *next;

    /* Lines can take seconds to load, and whoever wants only a function must not wait for them. */
    pthread_mutex_t functions_lock, lines_lock;
    bool has_read_functions[FUNCTION_TABLE_COUNT], has_read_lines;
    struct function_ranges functions[FUNCTION_TABLE_COUNT];
    struct lines *lines;
};

/* The lock guards the list and its files' first four fields. */
static struct {
    pthread_mutex_t lock;
    struct cached_file *files;
    uint64_t generation;
    bool has_released;
} cache = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool is_same_file(const struct elf_file *a, const struct elf_file *b)
{
    return a->inode == b->inode && a->device == b->device && a->changed == b->changed &&
           a->range.offset == b->range.offset && a->range.size == b->range.size &&
           strcmp(a->build_id, b->build_id) == 0;
}

static void free_file(struct cached_file *cached)
{
    for (size_t table = 0; table < FUNCTION_TABLE_COUNT; table++)
        function_ranges_free(&cached->functions[table]);
    lines_close(cached->lines);
    free(cached);
}

/* An open descriptor would keep a deleted file on the disk. */
static bool has_expired(const struct cached_file *cached)
{
    return cached->users == 0 &&
           (cached->identity.unlinked || cache.generation - cached->released_in > IDLE_GENERATIONS);
}

static void drop_expired_files(void)
{
    for (struct cached_file **link = &cache.files; *link;) {
        struct cached_file *cached = *link;
        if (has_expired(cached)) {
            *link = cached->next;
            free_file(cached);
        } else {
            link = &cached->next;
        }
    }
}

static struct cached_file *add_file(const struct elf_file *file)
{
    cache.generation += cache.has_released;
    cache.has_released = false;
    struct cached_file *cached = xalloc(1, sizeof *cached);
    *cached = (struct cached_file){.identity = *file,
                                   .next = cache.files,
                                   .functions_lock = PTHREAD_MUTEX_INITIALIZER,
                                   .lines_lock = PTHREAD_MUTEX_INITIALIZER};
    return cache.files = cached;
}

struct cached_file *file_cache_acquire(const struct elf_file *file)
{
    pthread_mutex_lock(&cache.lock);
    struct cached_file *cached = cache.files;
    while (cached && !is_same_file(&cached->identity, file))
        cached = cached->next;
    if (!cached)
        cached = add_file(file);
    cached->users++;
    pthread_mutex_unlock(&cache.lock);
    return cached;
}

void file_cache_release(struct cached_file *cached)
{
    pthread_mutex_lock(&cache.lock);
    cached->users--;
    cached->released_in = cache.generation;
    cache.has_released = true;
    drop_expired_files();
    pthread_mutex_unlock(&cache.lock);
}

static void read_embedded(struct function_ranges *ranges, Elf *elf)
{
    struct unpacked unpacked = {0};
    Elf *embedded = unpack_embedded_file(&unpacked, elf);
    if (embedded)
        function_ranges_read_symbols(ranges, embedded, ".symtab");
    elf_end(embedded);
    unpacked_free(&unpacked);
}

static void read_functions(struct function_ranges *ranges, Elf *elf, enum function_table table)
{
    if (table == FUNCTIONS_EMBEDDED)
        read_embedded(ranges, elf);
    else if (table == FUNCTIONS_GO)
        function_ranges_read_go(ranges, elf);
    else if (table == FUNCTIONS_LABELS)
        function_ranges_read_labels(ranges, elf);
    else if (table == FUNCTIONS_UNWIND)
        function_ranges_read_unwind(ranges, elf);
    else
        function_ranges_read_symbols(ranges, elf, table == FUNCTIONS_SYMTAB ? ".symtab" : ".dynsym");
}

struct function_ranges *file_cache_functions(struct cached_file *cached, const struct elf_file *file,
                                             enum function_table table)
{
    struct function_ranges *ranges = &cached->functions[table];
    pthread_mutex_lock(&cached->functions_lock);
    if (!cached->has_read_functions[table])
        read_functions(ranges, file->elf, table);
    cached->has_read_functions[table] = true;
    pthread_mutex_unlock(&cached->functions_lock);
    return ranges->count > 0 ? ranges : NULL;
}

struct lines *file_cache_lines(struct cached_file *cached, const struct elf_file *file)
{
    pthread_mutex_lock(&cached->lines_lock);
    if (!cached->has_read_lines)
        cached->lines = lines_open(file);
    cached->has_read_lines = true;
    pthread_mutex_unlock(&cached->lines_lock);
    return cached->lines;
}
