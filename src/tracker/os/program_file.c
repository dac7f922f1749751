#include "tracker/os/program_file.h"

#include "base/mem.h"
#include "base/same_file.h"
#include "tracker/os/os.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/syscall.h>

/* The descriptors that stay open, each plus one. */
static _Atomic int kept[32];

static _Atomic int *find_slot(int value)
{
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (kept[i] == value)
            return &kept[i];
    return NULL;
}

static bool is_file_at(int fd, const char *path)
{
    const int saved = errno;
    struct stat named;
    const bool same = seccomp_allows_files() && stat(path, &named) == 0 && is_open_on(fd, &named);
    errno = saved;
    return same;
}

int program_file_open(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        const int fd = kept[i] - 1;
        if (fd >= 0 && is_file_at(fd, path))
            return fd;
    }
    const int fd = os_open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    _Atomic int *closed_by_program = fd >= 0 ? find_slot(fd + 1) : NULL;
    if (closed_by_program)
        *closed_by_program = 0;
    return fd;
}

bool program_file_read(int fd, void *bytes, size_t size, uint64_t offset)
{
    return os_call(SYS_pread64, fd, (long)bytes, (long)size, (long)offset) == (long)size;
}

static void keep(int fd)
{
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (atomic_compare_exchange_strong(&kept[i], &(int){0}, fd + 1))
            return;
}

/* Unlike F_GETLK, this also tells of the caller's own locks. */
void program_file_close(int fd)
{
    struct flock lock = {.l_type = F_WRLCK};
    if (find_slot(fd + 1))
        return;
    if (os_call(SYS_fcntl, fd, F_OFD_GETLK, (long)&lock) == 0 && lock.l_type != F_UNLCK && lock.l_pid == os_pid()) {
        os_call(SYS_fcntl, fd, F_SETFD, 0);
        keep(fd);
    } else {
        os_close(fd);
    }
}
