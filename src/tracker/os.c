#include "tracker/os.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef MADV_WIPEONFORK
#define MADV_WIPEONFORK 18
#endif
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif
#ifdef SYS_mmap2
#define SYS_MAP SYS_mmap2
#else
#define SYS_MAP SYS_mmap
#endif

enum { FUTEX_WAIT = 128, FUTEX_WAKE = 129 }; /* the private forms; musl comes without <linux/futex.h> */

static long call(long number, long a, long b, long c, long d, long e)
{
    const int saved = errno;
    long result = syscall(number, a, b, c, d, e, 0L);
    if (result == -1)
        result = -errno;
    errno = saved;
    return result;
}

size_t os_page_size(void)
{
    return (size_t)getpagesize();
}

size_t os_whole_pages(size_t size)
{
    const size_t page = os_page_size();
    return (size + page - 1) & ~(page - 1);
}

static void *map(void *at, size_t size, int protection, int flags, int fd)
{
    enum { MAX_ERRNO = 4095 };
    const long result = call(SYS_MAP, (long)at, (long)size, protection, flags | (at ? MAP_FIXED : 0), fd);
    return result < 0 && result >= -MAX_ERRNO ? NULL : (void *)result;
}

static int advise(void *pages, size_t size, int advice)
{
    return (int)call(SYS_madvise, (long)pages, (long)size, advice, 0, 0);
}

void *os_map(size_t size)
{
    void *pages = map(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    /* The tables are sparse: a huge page would make 2 MiB resident for one cell. */
    if (pages)
        advise(pages, size, MADV_NOHUGEPAGE);
    return pages;
}

void *os_map_file(void *at, size_t size, int protection, int fd)
{
    return map(at, size, protection, MAP_SHARED, fd);
}

void os_blank(void *pages, size_t size)
{
    map(pages, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

void os_unmap(void *pages, size_t size)
{
    call(SYS_munmap, (long)pages, (long)size, 0, 0, 0);
}

/* Before Linux 5.14: where the kernel itself writes to a page that cannot be backed, it fails with EFAULT. */
static int touch_through_kernel(char *pages, size_t size)
{
    for (size_t at = 0; at < size; at += os_page_size()) {
        uint64_t *word = (void *)(pages + at);
        if (call(SYS_rt_sigprocmask, SIG_BLOCK, 0, (long)word, sizeof *word, 0) < 0)
            return -EFAULT;
        *word = 0;
    }
    return 0;
}

int os_commit(void *pages, size_t size)
{
    int result = (int)call(SYS_mprotect, (long)pages, (long)size, PROT_READ | PROT_WRITE, 0, 0);
    if (result < 0)
        return result;
    result = advise(pages, size, MADV_POPULATE_WRITE);
    if (result == -EINVAL)
        result = touch_through_kernel(pages, size);
    return result == -EFAULT ? -ENOSPC : result;
}

void os_forbid(void *pages, size_t size)
{
    call(SYS_mprotect, (long)pages, (long)size, PROT_NONE, 0, 0);
}

void os_wipe_on_fork(void *pages, size_t size)
{
    advise(pages, size, MADV_WIPEONFORK);
}

int os_open(const char *path, int flags)
{
    return (int)call(SYS_openat, AT_FDCWD, (long)path, flags | O_CLOEXEC, 0600, 0);
}

void os_close(int fd)
{
    call(SYS_close, fd, 0, 0, 0, 0);
}

int os_read(int fd, void *bytes, uint32_t size)
{
    return (int)call(SYS_read, fd, (long)bytes, (long)size, 0, 0);
}

int os_write_at(int fd, const void *bytes, size_t size, size_t offset)
{
    long result = call(SYS_lseek, fd, (long)offset, SEEK_SET, 0, 0);
    for (size_t done = 0; result >= 0 && done < size; done += (size_t)result)
        result = call(SYS_write, fd, (long)((const char *)bytes + done), (long)(size - done), 0, 0);
    return result < 0 ? (int)result : 0;
}

int os_set_size(int fd, size_t size)
{
    return (int)call(SYS_ftruncate, fd, (long)size, 0, 0, 0);
}

int os_flock(int fd, int operation)
{
    return (int)call(SYS_flock, fd, operation, 0, 0, 0);
}

int os_rename(const char *from, const char *to)
{
#ifdef SYS_renameat
    return (int)call(SYS_renameat, AT_FDCWD, (long)from, AT_FDCWD, (long)to, 0);
#else
    return (int)call(SYS_renameat2, AT_FDCWD, (long)from, AT_FDCWD, (long)to, 0);
#endif
}

void os_unlink(const char *path)
{
    call(SYS_unlinkat, AT_FDCWD, (long)path, 0, 0, 0);
}

void os_list_folder(const char *path, void (*visit)(const char *name))
{
    enum { LENGTH_OFFSET = 16, NAME_OFFSET = 19 }; /* in the kernel's struct linux_dirent64 */
    static _Alignas(8) char entries[2048];
    const int fd = os_open(path, O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return;
    for (long size; (size = call(SYS_getdents64, fd, (long)entries, sizeof entries, 0, 0)) > 0;) {
        uint16_t length = 0;
        for (long at = 0; at < size; at += length) {
            memcpy(&length, entries + at + LENGTH_OFFSET, sizeof length);
            visit(entries + at + NAME_OFFSET);
        }
    }
    os_close(fd);
}

void os_read_text(const char *path, char *text, uint32_t size)
{
    int length = 0;
    const int fd = os_open(path, O_RDONLY);
    if (fd >= 0) {
        length = os_read(fd, text, size - 1);
        os_close(fd);
    }
    text[length > 0 ? length : 0] = '\0';
}

/* The kernel reads the mask before it looks at what to do with it. */
bool os_is_readable(const void *address)
{
    enum { NO_SUCH_ACTION = -1 };
    return call(SYS_rt_sigprocmask, NO_SUCH_ACTION, (long)address, 0, sizeof(uint64_t), 0) == -EINVAL;
}

int32_t os_thread_id(void)
{
    return (int32_t)call(SYS_gettid, 0, 0, 0, 0, 0);
}

void os_thread_name(char name[OS_THREAD_NAME_SIZE])
{
    name[0] = '\0';
    call(SYS_prctl, PR_GET_NAME, (long)name, 0, 0, 0);
}

void os_wait(_Atomic uint32_t *word, uint32_t value, int64_t duration)
{
    const long timeout[2] = {(long)(duration / SECOND), (long)(duration % SECOND)};
    if (duration > 0)
        call(SYS_futex, (long)word, FUTEX_WAIT, (long)value, (long)timeout, 0);
}

void os_wake(_Atomic uint32_t *word)
{
    call(SYS_futex, (long)word, FUTEX_WAKE, INT32_MAX, 0, 0);
}

uint64_t os_block_signals(void)
{
    const uint64_t all = UINT64_MAX;
    uint64_t before = 0;
    call(SYS_rt_sigprocmask, SIG_SETMASK, (long)&all, (long)&before, sizeof all, 0);
    return before;
}

void os_restore_signals(uint64_t mask)
{
    call(SYS_rt_sigprocmask, SIG_SETMASK, (long)&mask, 0, sizeof mask, 0);
}
