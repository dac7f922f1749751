/* The walk of glibc's heap, on a real one in this process, which the sanitizer's own malloc leaves alone. The input is
 * a list of words to change. build.mk sends each read of the image through here. */
#include "fuzz.h"

#include "base/bounds.h"
#include "base/mem.h"
#include "scan/blocks/layout.h"
#include "scan/reading/classes.h"
#include "scan/reading/threads.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void *__libc_malloc(size_t size);
void __libc_free(void *block);
extern const void *const _ZTVSt9exception[]; /* libFuzzer brings the C++ runtime */
bool __wrap_image_has_saved(const struct image *from, uint64_t address);
size_t __wrap_image_read(const struct image *from, uint64_t address, void *buffer, size_t size);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

struct change {
    uint16_t read; /* the word lies in the nth read of the unchanged heap */
    uint8_t is_absolute;
    uint16_t word;
    uint64_t value;
} __attribute__((packed));

static struct image image;
static struct remote_module remote_libc;
static struct image_thread threads[2];
static uint64_t landmarks[2 * COUNT_OF(threads)];
static size_t landmark_count;
static sem_t is_shaped;

static struct address_range reads[4096];
static size_t read_count;
static const struct change *changes;
static size_t change_count;

bool __wrap_image_has_saved(const struct image *from, uint64_t address)
{
    (void)from, (void)address;
    return false;
}

size_t __wrap_image_read(const struct image *from, uint64_t address, void *buffer, size_t size)
{
    size = (size_t)larger(0, process_vm_readv(from->pid, &(struct iovec){buffer, size}, 1,
                                              &(struct iovec){(void *)(uintptr_t)address, size}, 1, 0));
    if (!changes && size >= sizeof(uint64_t) && read_count < COUNT_OF(reads))
        reads[read_count++] = (struct address_range){address, address + size};
    for (size_t i = 0; changes && i < change_count; i++) {
        const struct address_range read = reads[changes[i].read % read_count];
        uint64_t word;
        const uint64_t at =
            read.start + changes[i].word % ((read.end - read.start) / sizeof word) * sizeof word - address;
        if (at < size && size - at >= sizeof word) {
            memcpy(&word, (char *)buffer + at, sizeof word);
            word = changes[i].value + (changes[i].is_absolute & 1 ? 0 : word);
            memcpy((char *)buffer + at, &word, sizeof word);
        }
    }
    return size;
}

static void shape_heap(struct image_thread *thread)
{
    void *blocks[60];
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] = __libc_malloc(i % 10 == 9 ? 9000 : i % 3 == 0 ? 200 : 24);
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        if (i % 4 != 0)
            __libc_free(blocks[i]);
    landmarks[landmark_count++] = (uintptr_t)blocks[0];
    landmarks[landmark_count++] = (uintptr_t)__libc_malloc(300000);
    thread->thread_pointer = (uintptr_t)__builtin_thread_pointer();
}

static void *shape_and_stay(void *thread)
{
    shape_heap(thread);
    sem_post(&is_shaped);
    for (;;)
        pause();
    return NULL;
}

/* The sanitizer's memory would take most of the reads, so of anonymous mappings only those with a block are left. */
static void drop_other_mappings(struct smaps *smaps)
{
    size_t kept = 0;
    for (size_t i = 0; i < smaps->count; i++) {
        const struct vma vma = smaps->vmas[i];
        bool is_kept = vma.kind != VMA_ANONYMOUS;
        for (size_t block = 0; block < landmark_count; block++)
            is_kept |= range_has((struct address_range){vma.start, vma.end}, landmarks[block]);
        if (is_kept)
            smaps->vmas[kept++] = vma;
    }
    smaps->count = kept;
}

static void start(void)
{
    pthread_t thread;
    REQUIRE(__libc_malloc(120000) && (intptr_t)sbrk(100) != -1 && __libc_malloc(120000));
    shape_heap(&threads[0]);
    REQUIRE(sem_init(&is_shaped, 0, 0) == 0 && pthread_create(&thread, NULL, shape_and_stay, &threads[1]) == 0);
    image = (struct image){
        .pid = getpid(), .proc = procfs_folder_of(getpid()), .threads = threads, .thread_count = COUNT_OF(threads)};
    REQUIRE(sem_wait(&is_shaped) == 0 && smaps_read(&image.smaps, image.proc.path) == SMAPS_WHOLE);
    drop_other_mappings(&image.smaps);
    for (size_t at = 0; !range_has(remote_libc.code, (uintptr_t)__libc_malloc);)
        REQUIRE(remote_next_module(&image, &at, &remote_libc));
}

static void require_sound(const struct heap_blocks *blocks)
{
    for (size_t i = 1; i < blocks->count; i++)
        REQUIRE(blocks->addresses[i - 1] + heap_block_size(blocks, i - 1) < blocks->addresses[i]);
    const struct unused_memory *unused = &blocks->unused;
    REQUIRE(unused->releasable >= 0 && unused->headers >= 0 && unused->pinned >= unused->pinned_by[0] &&
            unused->pinned_by[0] >= 0);
}

static bool describe(struct heap_layout *layout)
{
    struct dynamic_module libc;
    *layout = (struct heap_layout){.has_glibc = true};
    if (!dynamic_module_open(&libc, &image, &remote_libc))
        return false;
    const bool is_known = glibc_describe(&layout->glibc, &libc, &(struct error){""});
    dynamic_module_close(&libc);
    return is_known;
}

static bool walk(const struct heap_layout *layout)
{
    struct error error = {""};
    struct heap_blocks blocks;
    if (!heap_blocks_read(&blocks, layout, &image, NULL, &error)) {
        REQUIRE(*error.text);
        return false;
    }
    require_sound(&blocks);
    heap_blocks_free(&blocks);
    return true;
}

/* What marking reads beside the blocks: threads' descriptors, modules' headers, and vtables. */
static void read_roots(void)
{
    struct thread_parts parts;
    thread_parts_find(&parts, &image);
    for (size_t i = 1; i < parts.count; i++)
        REQUIRE(parts.items[i - 1].range.end <= parts.items[i].range.start);
    free(parts.items);

    struct module_list modules;
    module_list_find(&modules, &image, NULL, (struct stage){0});
    struct classes classes = {.modules = &modules};
    classes_find_vtable(&classes, &image, (uintptr_t)&_ZTVSt9exception[2], 0);
    REQUIRE(changes || (classes.vtable_count == 1 && classes.vtables[0].type_name));
    classes_free(&classes);
    module_list_free(&modules);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct heap_layout unchanged;
    if (!image.pid) {
        start();
        REQUIRE(describe(&unchanged) && walk(&unchanged));
        read_roots();
    }
    changes = (const struct change *)data;
    change_count = size / sizeof *changes;

    /* Looking up libc's symbols is slow under the sanitizers, so few inputs do it. */
    struct heap_layout layout = unchanged;
    if (size % sizeof *changes != 1 || describe(&layout))
        walk(&layout);
    if (size % sizeof *changes == 2)
        read_roots();
    return 0;
}
