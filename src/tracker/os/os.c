#include "tracker/os/os.h"

#include "base/clock.h"
#include "tracker/os/android.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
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

static atomic_bool new_pages_are_locked;

long os_call_with(const long call[SECCOMP_CALL_WORDS])
{
    if (!seccomp_allows(call))
        return -EPERM;
    const int saved = errno;
    long result = syscall(call[0], call[1], call[2], call[3], call[4], call[5], call[6]);
    if (result == -1)
        result = -errno;
    errno = saved;
    return result;
}

int32_t os_pid(void)
{
    const long pid = os_call(SYS_getpid);
    return pid > 0 ? (int32_t)pid : seccomp_last_pid();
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

static void *as_pages(long result)
{
    enum { MAX_ERRNO = 4095 };
    return result < 0 && result >= -MAX_ERRNO ? NULL : (void *)result;
}

void *os_remap(const void *pages, size_t old_size, size_t size, int flags, void *at)
{
    return as_pages(os_call(SYS_mremap, (long)pages, (long)old_size, (long)size, MREMAP_MAYMOVE | flags, (long)at));
}

/* A mapping that grows keeps its own state, whatever mlockall has said of new ones. */
static void *map_unlocked(void *at, size_t size, int protection, int flags, int fd)
{
    void *seed = as_pages(os_call(SYS_MAP, 0, (long)os_page_size(), PROT_NONE, flags, fd));
    if (!seed)
        return NULL;
    os_call(SYS_munlock, (long)seed, (long)os_page_size());
    os_call(SYS_mprotect, (long)seed, (long)os_page_size(), protection);
    void *pages = os_remap(seed, os_page_size(), size, at ? MREMAP_FIXED : 0, at);
    if (!pages)
        os_unmap(seed, os_page_size());
    return pages;
}

static void *map(void *at, size_t size, int protection, int flags, int fd)
{
    if (new_pages_are_locked)
        return map_unlocked(at, size, protection, flags, fd);
    return as_pages(os_call(SYS_MAP, (long)at, (long)size, protection, flags | (at ? MAP_FIXED : 0), fd));
}

void os_keep_new_pages_unlocked(void)
{
    new_pages_are_locked = true;
}

static int advise(void *pages, size_t size, int advice)
{
    return (int)os_call(SYS_madvise, (long)pages, (long)size, advice);
}

void *os_map(size_t size)
{
    void *pages = map(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    /* The tables are sparse: a huge page would make 2 MiB resident for one cell. */
    if (pages)
        advise(pages, size, MADV_NOHUGEPAGE);
    return pages;
}

/* A locked page cannot be discarded. */
void os_notice_locked_future(void)
{
    void *page = os_map(os_page_size());
    if (!page || advise(page, os_page_size(), MADV_DONTNEED) == -EINVAL)
        new_pages_are_locked = true;
    if (page)
        os_unmap(page, os_page_size());
}

void *os_map_file(void *at, size_t size, int protection, int fd)
{
    return map(at, size, protection, MAP_SHARED, fd);
}

void os_blank(void *pages, size_t size)
{
    map(pages, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
}

void os_unmap(void *pages, size_t size)
{
    os_call(SYS_munmap, (long)pages, (long)size);
}

/* Before Linux 5.14: where the kernel itself writes to a page that cannot be backed, it fails with EFAULT. */
static int touch_through_kernel(char *pages, size_t size)
{
    for (size_t at = 0; at < size; at += os_page_size()) {
        uint64_t *word = (void *)(pages + at);
        if (os_call(SYS_rt_sigprocmask, SIG_BLOCK, 0, (long)word, sizeof *word) < 0)
            return -EFAULT;
        *word = 0;
    }
    return 0;
}

int os_commit(void *pages, size_t size)
{
    int result = (int)os_call(SYS_mprotect, (long)pages, (long)size, PROT_READ | PROT_WRITE);
    if (result < 0)
        return result;
    result = advise(pages, size, MADV_POPULATE_WRITE);
    if (result == -EINVAL || result == -EPERM)
        result = touch_through_kernel(pages, size);
    return result == -EFAULT ? -ENOSPC : result;
}

bool os_can_commit(void)
{
    const long page = (long)os_page_size();
    return seccomp_allows((const long[SECCOMP_CALL_WORDS]){SYS_mprotect, page, page, PROT_READ | PROT_WRITE}) &&
           seccomp_allows((const long[SECCOMP_CALL_WORDS]){SYS_rt_sigprocmask, SIG_BLOCK, 0, page, sizeof(uint64_t)});
}

void os_forbid(void *pages, size_t size)
{
    os_call(SYS_mprotect, (long)pages, (long)size, PROT_NONE);
}

void os_wipe_on_fork(void *pages, size_t size)
{
    advise(pages, size, MADV_WIPEONFORK);
}

int os_open(const char *path, int flags)
{
    return (int)os_call(SYS_openat, AT_FDCWD, (long)path, flags | O_CLOEXEC, 0600);
}

void os_close(int fd)
{
    os_call(SYS_close, fd);
}

int os_read(int fd, void *bytes, uint32_t size)
{
    return (int)os_call(SYS_read, fd, (long)bytes, (long)size);
}

int os_write_at(int fd, const void *bytes, size_t size, size_t offset)
{
    long result = os_call(SYS_lseek, fd, (long)offset, SEEK_SET);
    for (size_t done = 0; result >= 0 && done < size; done += (size_t)result)
        result = os_call(SYS_write, fd, (long)((const char *)bytes + done), (long)(size - done));
    return result < 0 ? (int)result : 0;
}

int os_set_size(int fd, size_t size)
{
    return (int)os_call(SYS_ftruncate, fd, (long)size);
}

int os_flock(int fd, int operation)
{
    return (int)os_call(SYS_flock, fd, operation);
}

int os_rename(const char *from, const char *to)
{
#ifdef SYS_renameat
    return (int)os_call(SYS_renameat, AT_FDCWD, (long)from, AT_FDCWD, (long)to);
#else
    return (int)os_call(SYS_renameat2, AT_FDCWD, (long)from, AT_FDCWD, (long)to);
#endif
}

void os_unlink(const char *path)
{
    os_call(SYS_unlinkat, AT_FDCWD, (long)path);
}

void os_list_folder(const char *path, bool (*visit)(const char *name))
{
    enum { LENGTH_OFFSET = 16, NAME_OFFSET = 19 }; /* in the kernel's struct linux_dirent64 */
    SPARSE static _Alignas(8) char entries[2048];
    const int fd = os_open(path, O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return;
    bool goes_on = true;
    for (long size; goes_on && (size = os_call(SYS_getdents64, fd, (long)entries, sizeof entries)) > 0;) {
        uint16_t length = 0;
        for (long at = 0; goes_on && at < size; at += length) {
            memcpy(&length, entries + at + LENGTH_OFFSET, sizeof length);
            goes_on = visit(entries + at + NAME_OFFSET);
        }
    }
    os_close(fd);
}

uint32_t os_read_text(const char *path, char *text, uint32_t size)
{
    int length = 0;
    const int fd = os_open(path, O_RDONLY);
    if (fd >= 0) {
        length = os_read(fd, text, size - 1);
        os_close(fd);
    }
    const uint32_t end = length > 0 ? (uint32_t)length : 0;
    text[end] = '\0';
    return end;
}

/* The kernel reads the mask before it looks at what to do with it. A filter that refuses that call mostly allows a
 * wait, which reads the word too. */
bool os_is_readable(const void *address)
{
    enum { NO_SUCH_ACTION = -1 };
    long result = os_call(SYS_rt_sigprocmask, NO_SUCH_ACTION, (long)address, 0, sizeof(uint64_t));
    if (result != -EPERM)
        return result == -EINVAL;
    const long no_time[2] = {0};
    result = os_call(SYS_futex, (long)address & -(long)sizeof(uint32_t), FUTEX_WAIT, INT32_MIN, (long)no_time);
    return result == -EAGAIN || result == -ETIMEDOUT;
}

/* A filter from before the tracker cannot be read, and deny lists often kill for this call. Android's allows it. */
static bool may_read_as_debugger(void)
{
    enum answer { UNASKED, YES, NO };
    static _Atomic enum answer answer;
    if (answer == UNASKED)
        answer = android_is_host() || os_call(SYS_prctl, PR_GET_SECCOMP) == 0 ? YES : NO;
    return answer == YES;
}

/* Without that call, the bytes can be unmapped between the look and the copy. */
bool os_copy(void *to, const void *from, size_t size)
{
    const struct iovec local = {to, size}, remote = {(void *)from, size};
    const long result = may_read_as_debugger()
                            ? os_call(SYS_process_vm_readv, os_thread_id(), (long)&local, 1, (long)&remote, 1)
                            : -EPERM;
    if (result >= 0 || result == -EFAULT)
        return result == (long)size;
    return os_is_readable(from) && os_is_readable((const char *)from + size - sizeof(uint64_t)) &&
           memcpy(to, from, size);
}

int32_t os_thread_id(void)
{
    return (int32_t)os_call(SYS_gettid);
}

void os_thread_name(char name[OS_THREAD_NAME_SIZE])
{
    name[0] = '\0';
    os_call(SYS_prctl, PR_GET_NAME, (long)name);
}

void os_wait(_Atomic uint32_t *word, uint32_t value, int64_t duration)
{
    const long timeout[2] = {(long)(duration / SECOND), (long)(duration % SECOND)};
    if (duration > 0)
        os_call(SYS_futex, (long)word, FUTEX_WAIT, (long)value, (long)timeout);
}

void os_wake(_Atomic uint32_t *word)
{
    os_call(SYS_futex, (long)word, FUTEX_WAKE, INT32_MAX);
}

void os_await_end_of_thread(int32_t thread, int64_t patience)
{
    _Atomic uint32_t never = 0;
    const int64_t deadline = clock_now() + patience;
    while (thread != 0 && os_call(SYS_tgkill, os_pid(), thread, 0) == 0 && clock_now() < deadline)
        os_wait(&never, 0, MILLISECOND / 10);
}

/* SIGKILL is never in a mask, so no mask is this. */
#define NOT_BLOCKED UINT64_MAX

uint64_t os_block_signals(void)
{
    const uint64_t all = UINT64_MAX;
    uint64_t before = NOT_BLOCKED;
    os_call(SYS_rt_sigprocmask, SIG_SETMASK, (long)&all, (long)&before, sizeof all);
    return before;
}

void os_restore_signals(uint64_t mask)
{
    if (mask != NOT_BLOCKED)
        os_call(SYS_rt_sigprocmask, SIG_SETMASK, (long)&mask, 0, sizeof mask);
}
