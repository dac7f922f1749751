#include "tracker/modules/module_file.h"

#include "base/clock.h"
#include "base/hash.h"
#include "tracker/os/os.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif

/* The start of the first segment holds the ELF header, the program headers and the build id. */
static bool is_file_of(int fd, const struct module *module)
{
    const uint8_t *loaded = (const void *)module->start;
    uint8_t stored[256];
    bool same = os_is_readable(loaded);
    for (size_t at = 0; same && at < 4 * sizeof stored; at += sizeof stored)
        same = program_file_read(fd, stored, sizeof stored, at) && memcmp(stored, loaded + at, sizeof stored) == 0;
    return same;
}

int module_file_open(const struct module *module, const char *path)
{
    const int fd = program_file_open(path);
    if (fd < 0 || is_file_of(fd, module))
        return fd;
    program_file_close(fd);
    return -1;
}

static bool describe_file(const char *path, struct stat *file)
{
    const int saved = errno;
    const bool described = seccomp_allows_files() && stat(path, file) == 0;
    errno = saved;
    return described;
}

/* A file's times go by the kernel's ticks, so one that has just changed may change again unseen. The loaded headers
 * count too, in case the file was replaced after the load. */
uint64_t module_file_stamp(const struct module *module, const char *path)
{
    const int64_t two_ticks = 20 * MILLISECOND;
    struct stat file;
    if (!describe_file(path, &file))
        return 0;
    const int64_t changed = file.st_ctim.tv_sec * SECOND + file.st_ctim.tv_nsec;
    if (clock_wall() - changed < two_ticks)
        return 0;
    const uint64_t facts[] = {
        file.st_dev, file.st_ino, (uint64_t)file.st_size, (uint64_t)changed,
        hash_name((const char *)module->info.dlpi_phdr, module->info.dlpi_phnum * sizeof(ElfW(Phdr)))};
    return hash_long(HASH_LONG_START, facts, sizeof facts);
}

/* Whether the page is resident and still the file's own: neither the loader nor a debugger has written to it. */
static bool is_pristine(uintptr_t page)
{
    const uint64_t present_and_of_file = UINT64_C(1) << 63 | UINT64_C(1) << 61;
    uint64_t entry = 0;
    const int fd = os_open("/proc/self/pagemap", O_RDONLY);
    if (fd < 0)
        return false;
    const bool known = program_file_read(fd, &entry, sizeof entry, page / os_page_size() * sizeof entry);
    os_close(fd);
    return known && (entry & present_and_of_file) == present_and_of_file;
}

static bool begins_with_constant_header(const struct module *module)
{
    const ElfW(Phdr) *first = module->info.dlpi_phdr, *end = first + module->info.dlpi_phnum;
    while (first < end && first->p_type != PT_LOAD)
        first++;
    return first < end && first->p_offset == 0 && !(first->p_flags & PF_W) && os_is_readable((void *)module->start);
}

/* MREMAP_DONTUNMAP moves the first page and leaves its mapping in place, to be read from the file again. The program
 * cannot tell, unless the page has been changed or is locked, which makes msync fail. */
struct file_view module_view_open(const struct module *module)
{
    const size_t page = os_page_size();
    if (!begins_with_constant_header(module) || !is_pristine(module->start) ||
        os_call(SYS_msync, (long)module->start, (long)page, MS_ASYNC | MS_INVALIDATE) != 0)
        return (struct file_view){0};
    return (struct file_view){os_remap((void *)module->start, page, page, MREMAP_DONTUNMAP, NULL), page};
}

void module_view_close(struct file_view *view)
{
    if (view->bytes)
        os_unmap((void *)view->bytes, view->size);
}

/* A page beyond the file's end is not readable, and all before a readable one are. */
bool module_view_reach(struct file_view *view, uint64_t offset, uint64_t size)
{
    const uint64_t farthest = SIZE_MAX / 4;
    if (!view->bytes || offset > farthest || size == 0 || size > farthest)
        return false;
    const size_t needed = os_whole_pages((size_t)(offset + size));
    if (needed > view->size) {
        const uint8_t *grown = os_remap(view->bytes, view->size, needed, 0, NULL);
        if (!grown)
            return false;
        *view = (struct file_view){grown, needed};
    }
    return os_is_readable(view->bytes + needed - os_page_size());
}
