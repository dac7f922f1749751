#include "scan/blocks/layout.h"

#include "base/text.h"
#include "base/xalloc.h"

#include <stdlib.h>
#include <string.h>

/* Returns how many copies are loaded, and opens the first. */
static size_t open_glibc(struct dynamic_module *libc, const struct image *image)
{
    size_t copies = 0;
    struct remote_module remote;
    for (size_t at = 0; remote_next_module(image, &at, &remote);) {
        struct dynamic_module module;
        if (!remote_module_is_libc(&remote) || !dynamic_module_open(&module, image, &remote))
            continue;
        if (glibc_is_module(&module) && copies++ == 0)
            *libc = module;
        else
            dynamic_module_close(&module);
    }
    return copies;
}

/* The tracker passes each call on, and the loader of glibc 2.31 has a malloc only for its own start. */
static bool is_other_allocator(const struct image *image, const struct remote_module *remote)
{
    return !remote_module_is_libc(remote) && !remote_module_is_loader(remote) &&
           dynamic_module_lookup(image, remote, "malloc") && !dynamic_module_lookup(image, remote, "llm_init");
}

/* Gives the name of one whose code has that address, or with 0 of any; or NULL. */
static const char *find_other_allocator(const struct image *image, uint64_t address)
{
    struct remote_module remote;
    for (size_t at = 0; remote_next_module(image, &at, &remote);)
        if ((address == 0 || range_has(remote.code, address)) && is_other_allocator(image, &remote))
            return remote.name;
    return NULL;
}

/* libc's own calls show which allocator comes first. They may also pass through the tracker, or through a stub in an
 * executable that is not position-independent, and then any other may lie behind. */
static bool check_allocator(const struct heap_layout *layout, const struct dynamic_module *libc, struct error *error)
{
    const struct image *image = libc->image;
    const uint64_t bound_free = dynamic_module_binding(libc, "free");
    if (range_has(libc->remote.code, bound_free))
        return true;
    const char *name = bound_free ? find_other_allocator(image, bound_free) : NULL;
    if (!name && !layout->has_map)
        name = find_other_allocator(image, 0);
    if (!name)
        return true;

    char safe_name[128];
    text_escape(safe_name, sizeof safe_name, name, strlen(name));
    if (layout->has_map || !strstr(name, ".so") || strstr(name, "san.so"))
        return error_set(error,
                         "process %d uses the malloc in %s, which neither a scan nor the tracker can reach; build it "
                         "without a sanitizer or an allocator of its own, or load the allocator as a library under "
                         "'llmtop run -- PROGRAM'",
                         image->pid, safe_name);
    return error_set(error,
                     "process %d uses the malloc in %s, whose blocks only the tracker can list; use 'llmtop attach "
                     "%d', or " RUN_REMEDY,
                     image->pid, safe_name, image->pid);
}

static bool refuse_other_libc(const struct image *image, struct error *error)
{
    for (size_t i = 0; i < image->smaps.count; i++) {
        const struct remote_module named = {.name = smaps_file_name(&image->smaps, &image->smaps.vmas[i])};
        if (remote_module_is_libc(&named) || remote_module_is_loader(&named))
            return error_set(error,
                             "process %d does not use a 64-bit glibc, so only the tracker can list its blocks; build "
                             "libllm for its libc, and " RUN_REMEDY,
                             image->pid);
    }
    return error_set(error,
                     "process %d has no shared C library, so its heap cannot be found; link it dynamically. If it is "
                     "written in Go, use Go's own heap profile",
                     image->pid);
}

static bool describe(struct heap_layout *layout, const struct image *image, struct error *error)
{
    struct dynamic_module libc;
    const size_t copies = open_glibc(&libc, image);
    if (copies == 0)
        return !layout->has_glibc || refuse_other_libc(image, error);
    bool is_readable;
    if (copies > 1)
        is_readable = error_set(error,
                                "process %d has %zu copies of libc, each with a heap of its own; run it without "
                                "dlmopen and LD_AUDIT",
                                image->pid, copies);
    else
        is_readable = check_allocator(layout, &libc, error) &&
                      (!layout->has_glibc || glibc_describe(&layout->glibc, &libc, error));
    dynamic_module_close(&libc);
    return is_readable;
}

static bool asks_usable_size(const struct image *image)
{
    bool asks = false;
    struct remote_module remote;
    for (size_t at = 0; !asks && remote_next_module(image, &at, &remote);) {
        struct dynamic_module module;
        if (dynamic_module_open(&module, image, &remote)) {
            asks = dynamic_module_imports(&module, "usable_size");
            dynamic_module_close(&module);
        }
    }
    return asks;
}

struct heap_layout *heap_layout_find(const struct image *image, const struct wire_block_map *map, struct error *error)
{
    struct heap_layout layout = {.has_map = map != NULL, .has_glibc = !map || map->is_spaced};
    if (map) {
        layout.map = *map;
        layout.may_use_slack = asks_usable_size(image);
    }
    return describe(&layout, image, error) ? xcopy(&layout, sizeof layout) : NULL;
}

void heap_layout_free(struct heap_layout *layout)
{
    free(layout);
}

static bool thread_is_settled(const struct image *image, const struct image_thread *thread, void *context)
{
    const struct heap_layout *layout = context;
    return (!layout->has_glibc || glibc_thread_is_outside_malloc(&layout->glibc, image, thread)) &&
           (!layout->has_map || !block_map_is_busy(&layout->map, image, thread));
}

static bool is_settled(const struct image *image, void *context)
{
    const struct heap_layout *layout = context;
    return !layout->has_glibc || glibc_arenas_are_unlocked(&layout->glibc, image);
}

struct image_rules heap_layout_rules(struct heap_layout *layout)
{
    return (struct image_rules){.thread_is_settled = thread_is_settled, .is_settled = is_settled, .context = layout};
}
