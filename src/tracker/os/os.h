/* The system calls that the tracker makes on a host's thread. They go straight to the kernel, so none of them reaches a
 * hook, allocates, changes errno or is a cancellation point, and all are safe in a signal handler.
 * One that the program's seccomp filter would refuse is not made, and fails with EPERM.
 * An int or long result is a negated errno value on failure. */
#ifndef TRACKER_OS_OS_H
#define TRACKER_OS_OS_H

#include "tracker/os/seccomp.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))

/* For a variable that other files read on the fast path: it is then reached without the GOT. */
#define INTERNAL extern __attribute__((visibility("hidden")))

/* For a large variable that starts zeroed, and that is sparse or seldom written. The linker sorts these behind the
 * small ones, which then share a few pages: each page that is written costs every start, and every forked child. */
#define SPARSE __attribute__((section(".bss.sparse")))

/* For the fast paths: a relaxed load that the compiler may merge into a comparison, as GCC does with no atomic one. */
#ifdef TRACKER_STRICT_ATOMICS /* for ThreadSanitizer */
#define PEEK(word) atomic_load_explicit(&(word), memory_order_relaxed)
#else
#define PEEK(word) (*(const __typeof__((word) + 0) *)(const void *)&(word))
#endif

/* Android can imitate pages of 16 KiB on x86 too. */
#if (defined(__x86_64__) || defined(__i386__)) && !defined(__ANDROID__)
#define OS_MAX_PAGE_SIZE 4096
#else
#define OS_MAX_PAGE_SIZE 65536
#endif

/* Any other call, as in os_call(SYS_getcwd, (long)path, (long)size). Missing arguments are 0. */
#define os_call(...) os_call_with((const long[SECCOMP_CALL_WORDS]){__VA_ARGS__})
long os_call_with(const long call[SECCOMP_CALL_WORDS]);

int32_t os_pid(void);

/* The kernel takes a pointer with a tag in its top byte, and shows readers the address without it. */
static inline uint64_t os_untagged(const void *pointer)
{
    return (uintptr_t)pointer & UINT64_MAX >> 8;
}

size_t os_page_size(void);
size_t os_whole_pages(size_t size);

/* Zeroed private pages that cost nothing until they are written, or NULL. */
void *os_map(size_t size);

/* The start of a file, shared, or NULL. With `at`, in place of what is mapped there. */
void *os_map_file(void *at, size_t size, int protection, int fd);
void os_unmap(void *pages, size_t size);

/* As mremap with MREMAP_MAYMOVE and those flags, or NULL. */
void *os_remap(const void *pages, size_t old_size, size_t size, int flags, void *at);

/* Puts pages that read as zeros in place of what is mapped there. */
void os_blank(void *pages, size_t size);

/* Makes pages of a mapped sparse file writable and backs them, so that touching them cannot raise SIGBUS. */
int os_commit(void *pages, size_t size);

/* False if a seccomp filter may make os_commit fail. */
bool os_can_commit(void);

/* Before mlockall(MCL_FUTURE), which would fill the tracker's sparse tables and count them against the program's limit.
 */
void os_keep_new_pages_unlocked(void);

/* The same where that call may have been made before libllm was loaded. */
void os_notice_locked_future(void);

void os_forbid(void *pages, size_t size);

/* Asks that a child of any sort of fork sees these pages zeroed. Kernels before 4.14 do not oblige. */
void os_wipe_on_fork(void *pages, size_t size);

/* Opens with O_CLOEXEC, and creates with mode 0600. */
int os_open(const char *path, int flags);
void os_close(int fd);
int os_read(int fd, void *bytes, uint32_t size);
int os_write_at(int fd, const void *bytes, size_t size, size_t offset);
int os_set_size(int fd, size_t size);
int os_flock(int fd, int operation);
int os_rename(const char *from, const char *to);
void os_unlink(const char *path);

/* Calls `visit` with each name in the folder, until it returns false. One thread at a time. */
void os_list_folder(const char *path, bool (*visit)(const char *name));

/* Up to size - 1 bytes of a small file, terminated; "" if it cannot be read. Returns their number. */
uint32_t os_read_text(const char *path, char *text, uint32_t size);

/* Whether the word at that address can be read. */
bool os_is_readable(const void *address);

/* Copies from a word up to a page of memory that another thread may be unmapping. False if it cannot be read. */
bool os_copy(void *to, const void *from, size_t size);

enum { OS_THREAD_NAME_SIZE = 16 };
void os_thread_name(char name[OS_THREAD_NAME_SIZE]);
int32_t os_thread_id(void);

/* Sleeps while the word holds that value, for at most so many nanoseconds; it may return early. */
void os_wait(_Atomic uint32_t *word, uint32_t value, int64_t duration);
void os_wake(_Atomic uint32_t *word);

/* Sleeps until the kernel has let go of that thread of this process, if any, for at most so many nanoseconds. */
void os_await_end_of_thread(int32_t thread, int64_t patience);

/* Blocks every signal on this thread, if seccomp allows that, and returns the mask to restore. */
uint64_t os_block_signals(void);
void os_restore_signals(uint64_t mask);

#endif
