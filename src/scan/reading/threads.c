#include "scan/reading/threads.h"

#include "base/order.h"
#include "base/xalloc.h"
#include "inject/dynamic_module.h"
#include "scan/reading/words.h"

#include <stdlib.h>
#include <string.h>

enum {
    WORD = sizeof(uint64_t),
    LIST_HEAD_SIZE = 2 * WORD,
    INLINE_KEYS_SIZE = 32 * 2 * WORD,
    KEY_TABLE_SIZE = 32 * WORD
};
enum { LARGEST_DESCRIPTOR = 4096, MOST_THREADS = 1 << 16, MOST_TLS_MODULES = 1 << 12 };

/* On x86-64, the thread pointer is the address of libc's descriptor of the thread, and static TLS lies below it. The
 * DTV lists each module's TLS. */
enum { RED_ZONE = 128, DTV_POINTER = WORD };

/* What glibc has told debuggers since 2.34. All 0 for another libc. */
struct thread_library {
    uint64_t descriptor_size, list_offset, keys_offset;
    uint64_t used_stacks, cached_stacks; /* the heads of two lists */
};

struct finder {
    const struct image *image;
    struct thread_library library;
    struct thread_parts *parts;
};

/* A field is described by three 32-bit numbers, of which the last is its offset. */
static uint64_t field_offset(const struct dynamic_module *libc, const char *name)
{
    return word_at(libc->image, dynamic_module_find(libc, name).start + sizeof(uint32_t)) >> 32;
}

static struct thread_library describe_library(const struct dynamic_module *libc)
{
    const uint64_t loader = word_at(libc->image, dynamic_module_find(libc, "__nptl_rtld_global").start);
    const uint64_t used = field_offset(libc, "_thread_db_rtld_global__dl_stack_used");
    const uint64_t user = field_offset(libc, "_thread_db_rtld_global__dl_stack_user");
    if (loader == 0 || user != used + LIST_HEAD_SIZE)
        return (struct thread_library){0};
    return (struct thread_library){
        .descriptor_size = (uint32_t)word_at(libc->image, dynamic_module_find(libc, "_thread_db_sizeof_pthread").start),
        .list_offset = field_offset(libc, "_thread_db_pthread_list"),
        .keys_offset = field_offset(libc, "_thread_db_pthread_specific"),
        .used_stacks = loader + used,
        .cached_stacks = loader + user + LIST_HEAD_SIZE};
}

static struct thread_library find_library(const struct image *image)
{
    struct thread_library library = {0};
    struct remote_module module;
    for (size_t at = 0; library.used_stacks == 0 && remote_next_module(image, &at, &module);) {
        struct dynamic_module libc;
        if (remote_module_is_libc(&module) && dynamic_module_open(&libc, image, &module)) {
            library = describe_library(&libc);
            dynamic_module_close(&libc);
        }
    }
    return library;
}

static void add(struct thread_parts *parts, enum thread_part_kind kind, size_t thread, uint64_t start, uint64_t end)
{
    if (start >= end)
        return;
    XRESERVE(parts->items, parts->capacity, parts->count + 1);
    parts->items[parts->count++] = (struct thread_part){{start, end}, kind, thread};
}

/* Every libc keeps a stack's start and size side by side in the descriptor, which lies at that stack's top. The mapping
 * would not do, since the kernel merges it with its neighbours. Empty for the main thread. */
static struct address_range stack_around(const struct finder *finder, uint64_t descriptor)
{
    enum { LARGEST_TOP = 1 << 20 };
    uint64_t words[LARGEST_DESCRIPTOR / WORD];
    const uint64_t known = finder->library.descriptor_size;
    const size_t size = known > 0 && known < sizeof words ? known : sizeof words;
    const size_t count = image_read(finder->image, descriptor, words, size) / WORD;
    for (size_t i = 0; i + 1 < count; i++) {
        const struct address_range stack = {words[i], words[i] + words[i + 1]};
        if (stack.start < descriptor && stack.end > descriptor + i * WORD && stack.end - descriptor < LARGEST_TOP &&
            smaps_find(&finder->image->smaps, stack.start))
            return stack;
    }
    return (struct address_range){0};
}

struct dtv_entry {
    uint64_t storage, block; /* `block` is 0 for static TLS */
};

/* Entry 0 is no module's, and the one before it has the count. For the caller to free. */
static struct dtv_entry *read_dtv(const struct finder *finder, uint64_t thread_pointer, size_t *count)
{
    const uint64_t dtv = word_at(finder->image, thread_pointer + DTV_POINTER);
    const uint64_t length = finder->library.used_stacks ? word_at(finder->image, dtv - sizeof(struct dtv_entry)) : 0;
    const size_t size = (length <= MOST_TLS_MODULES ? length : 0) * sizeof(struct dtv_entry);
    struct dtv_entry *entries = xalloc(size, 1);
    *count = image_read(finder->image, dtv + sizeof *entries, entries, size) / sizeof *entries;
    return entries;
}

static void add_tls(const struct finder *finder, size_t thread, struct address_range stack)
{
    const uint64_t pointer = finder->image->threads[thread].thread_pointer;
    const struct vma *vma = smaps_find(&finder->image->smaps, pointer);
    if (!vma)
        return;
    const struct address_range room = stack.end ? stack : (struct address_range){vma->start, vma->end};
    size_t count;
    struct dtv_entry *entries = read_dtv(finder, pointer, &count);
    uint64_t lowest = pointer;
    for (size_t i = 0; i < count; i++)
        if (entries[i].block == 0 && range_has(room, entries[i].storage) && entries[i].storage < lowest)
            lowest = entries[i].storage;
    free(entries);
    add(finder->parts, THREAD_PART_TLS, thread, lowest, pointer + DTV_POINTER + WORD);

    /* The main thread's first DTV is no block, but the loader's own memory. */
    const uint64_t dtv = word_at(finder->image, pointer + DTV_POINTER);
    if (count > 0 && stack.end == 0 && range_has(room, dtv))
        add(finder->parts, THREAD_PART_TLS, thread, dtv, dtv + (count + 1) * sizeof *entries);

    const uint64_t keys = pointer + finder->library.keys_offset;
    if (finder->library.keys_offset > 0)
        add(finder->parts, THREAD_PART_TLS, thread, keys - INLINE_KEYS_SIZE, keys + KEY_TABLE_SIZE);
}

/* A thread may be on a coroutine's stack or a signal's. Its own is then alive to an unknown depth. */
static void add_live_thread(const struct finder *finder, size_t index)
{
    const struct image_thread *thread = &finder->image->threads[index];
    const struct address_range own = stack_around(finder, thread->thread_pointer);
    struct address_range stack = own;
    const struct vma *vma = smaps_find(&finder->image->smaps, thread->sp);
    if (own.end == 0 && vma && vma->kind == VMA_STACK)
        stack = (struct address_range){vma->start, vma->end};
    const uint64_t top = range_has(stack, thread->sp - RED_ZONE) ? (thread->sp - RED_ZONE) / WORD * WORD : stack.start;
    add(finder->parts, THREAD_PART_DEAD, index, stack.start, top);
    add(finder->parts, THREAD_PART_STACK, index, top, stack.end);
    add_tls(finder, index, own);
}

static bool is_alive(const struct finder *finder, uint64_t thread_pointer)
{
    for (size_t i = 0; i < finder->image->thread_count; i++)
        if (finder->image->threads[i].thread_pointer == thread_pointer)
            return true;
    return false;
}

/* glibc keeps the DTV and the blocks in it until it reuses the stack. A thread that is yet to start or to be joined
 * also has an argument or a result in its descriptor. */
static void add_dead_thread(const struct finder *finder, uint64_t descriptor, bool is_cached)
{
    if (is_alive(finder, descriptor))
        return;
    const struct address_range stack = stack_around(finder, descriptor);
    if (stack.end == 0)
        return;
    add(finder->parts, THREAD_PART_DEAD, 0, stack.start, stack.end);
    add(finder->parts, THREAD_PART_KEPT, 0, descriptor + DTV_POINTER, descriptor + DTV_POINTER + WORD);
    if (!is_cached)
        add(finder->parts, THREAD_PART_KEPT, 0, descriptor, descriptor + finder->library.descriptor_size);

    size_t count;
    struct dtv_entry *entries = read_dtv(finder, descriptor, &count);
    for (size_t i = 0; i < count; i++)
        if (entries[i].block != 0)
            add(finder->parts, THREAD_PART_DEAD_TLS, 0, entries[i].block, entries[i].block + 1);
    free(entries);
}

static void add_dead_threads(const struct finder *finder, uint64_t head, bool is_cached)
{
    uint64_t link = head ? word_at(finder->image, head) : 0;
    for (size_t i = 0; i < MOST_THREADS && link != 0 && link != head; i++, link = word_at(finder->image, link))
        add_dead_thread(finder, link - finder->library.list_offset, is_cached);
}

static int compare_parts(const void *left, const void *right)
{
    const struct thread_part *a = left, *b = right;
    return COMPARE(a->range.start, b->range.start);
}

static bool is_stronger(const struct thread_part *part, const struct thread_part *other)
{
    return !other || part->kind < other->kind;
}

/* A sweep. `parts` is in order of start, and those before `first` are over. */
static void add_without_overlap(struct thread_parts *flat, const struct thread_parts *parts)
{
    uint64_t at = 0;
    for (size_t first = 0; first < parts->count;) {
        const struct thread_part *strongest = NULL, *part = &parts->items[first];
        for (; part < parts->items + parts->count && part->range.start <= at; part++)
            if (part->range.end > at && is_stronger(part, strongest))
                strongest = part;
        uint64_t end = part < parts->items + parts->count ? part->range.start : UINT64_MAX;
        if (strongest) {
            end = strongest->range.end < end ? strongest->range.end : end;
            add(flat, strongest->kind, strongest->thread, at, end);
        }
        at = end;
        while (first < parts->count && parts->items[first].range.end <= at)
            first++;
    }
}

void thread_parts_find(struct thread_parts *parts, const struct image *image)
{
    struct thread_parts found = {0};
    const struct finder finder = {.image = image, .library = find_library(image), .parts = &found};
    for (size_t i = 0; i < image->thread_count; i++)
        add_live_thread(&finder, i);
    add_dead_threads(&finder, finder.library.used_stacks, false);
    add_dead_threads(&finder, finder.library.cached_stacks, true);
    if (found.count > 0)
        qsort(found.items, found.count, sizeof *found.items, compare_parts);
    *parts = (struct thread_parts){0};
    add_without_overlap(parts, &found);
    free(found.items);
}

size_t thread_parts_after(const struct thread_parts *parts, uint64_t address)
{
    return PARTITION_POINT(i, parts->count, parts->items[i].range.end <= address);
}
