#include "tracker/allocator.h"

#include "base/mem.h"
#include "tracker/losses.h"
#include "tracker/os.h"
#include "tracker/ranges.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#if defined(__GLIBC__)
#define LIBC_NAME "glibc"
#elif defined(__BIONIC__)
#define LIBC_NAME "bionic"
#else
#define LIBC_NAME "libc"
#endif

struct image {
    uintptr_t wanted; /* an address inside it */
    uintptr_t start, end;
    const char *file;
};

static struct {
    struct image image;
    const char *name;
    bool is_libc, is_glibc;
} allocator;

static int match_image(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct image *image = data;
    uintptr_t start = UINTPTR_MAX, end = 0;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const uintptr_t first = info->dlpi_addr + info->dlpi_phdr[i].p_vaddr, last = first + info->dlpi_phdr[i].p_memsz;
        if (info->dlpi_phdr[i].p_type == PT_LOAD) {
            start = first < start ? first : start;
            end = last > end ? last : end;
        }
    }
    if (image->wanted < start || image->wanted >= end)
        return 0;
    const char *slash = strrchr(info->dlpi_name, '/');
    image->start = start & ~(os_page_size() - 1);
    image->end = end;
    image->file = slash ? slash + 1 : info->dlpi_name;
    return 1;
}

static struct image image_around(const void *address)
{
    struct image image = {.wanted = (uintptr_t)address, .file = "unknown"};
    dl_iterate_phdr(match_image, &image);
    return image;
}

/* A program that defines malloc itself, or loads its allocator before libllm, never calls the hooks. A program that is
 * not position-independent may merely hold a stub for malloc, whose symbol is undefined there. */
static bool is_bypassed(const struct image *own)
{
    const void *first = dlsym(RTLD_DEFAULT, "malloc");
    if ((uintptr_t)first >= own->start && (uintptr_t)first < own->end)
        return false;
#ifdef __GLIBC__
    Dl_info info;
    const ElfW(Sym) *symbol = NULL;
    if (dladdr1(first, &info, (void **)&symbol, RTLD_DL_SYMENT) && (!symbol || symbol->st_shndx == SHN_UNDEF))
        return false;
#endif
    return true;
}

void allocator_identify(void)
{
    static const char *const known[] = {"jemalloc", "mimalloc", "tcmalloc", "scudo"};
    const struct image own = image_around(&allocator);
    ranges_add((void *)own.start, own.end - own.start, WIRE_OWNER_TRACKER, WIRE_PART_LIBRARY);

    if (is_bypassed(&own))
        losses_add_blind_spot(WIRE_BLIND_OWN_MALLOC);
    allocator.image = image_around(dlsym(RTLD_NEXT, "malloc"));
    const char *file = allocator.image.file;
    allocator.is_libc = strncmp(file, "libc.", 5) == 0 || strncmp(file, "libc-", 5) == 0 || strstr(file, "ld-musl");
    allocator.name = allocator.is_libc ? LIBC_NAME : file;
    allocator.is_glibc = strcmp(allocator.name, "glibc") == 0;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strstr(file, known[i]))
            allocator.name = known[i];
}

const char *allocator_name(void)
{
    return allocator.name;
}

bool allocator_spaces_blocks(void)
{
    return allocator.is_glibc && sizeof(size_t) == 8;
}

bool allocator_is_caller(const void *return_address)
{
    const uintptr_t address = (uintptr_t)return_address;
    return !allocator.is_libc && address >= allocator.image.start && address < allocator.image.end;
}

/* Two words precede a glibc block. If the second has IS_MMAPPED set, the first is the distance back to the start of the
 * mapping and the second the distance on to its end. */
static bool find_own_mapping(const void *block, const char **start, size_t *size)
{
    enum { IS_MMAPPED = 2, ALL_FLAGS = 7 };
    const size_t *chunk = (const size_t *)block - 2;
    if (!allocator.is_glibc || !(chunk[1] & IS_MMAPPED))
        return false;
    *start = (const char *)chunk - chunk[0];
    *size = chunk[0] + (chunk[1] & ~(size_t)ALL_FLAGS);
    return ((uintptr_t)*start | *size) % os_page_size() == 0;
}

void allocator_note_block(const void *block)
{
    const char *start;
    size_t size;
    if (find_own_mapping(block, &start, &size))
        ranges_add(start, size, WIRE_OWNER_ALLOCATOR, 0);
}

void allocator_forget_block(const void *block)
{
    const char *start;
    size_t size;
    if (find_own_mapping(block, &start, &size))
        ranges_remove(start, size, ranges_ticket());
}
