#include "tracker/os/program_file.h"

#include "base/same_file.h"
#include "tracker/os/os.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/syscall.h>

static _Atomic int kept = -1;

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
    int fd = kept;
    if (fd >= 0 && is_file_at(fd, path))
        return fd;
    fd = os_open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (fd == kept) /* the program has closed that one */
        kept = -1;
    return fd;
}

bool program_file_read(int fd, void *bytes, size_t size, uint64_t offset)
{
    return os_call(SYS_pread64, fd, (long)bytes, (long)size, (long)offset) == (long)size;
}

/* Unlike F_GETLK, this also tells of the caller's own locks. */
void program_file_close(int fd)
{
    struct flock lock = {.l_type = F_WRLCK};
    if (fd == kept)
        return;
    if (os_call(SYS_fcntl, fd, F_OFD_GETLK, (long)&lock) == 0 && lock.l_type != F_UNLCK && lock.l_pid == os_pid()) {
        os_call(SYS_fcntl, fd, F_SETFD, 0);
        kept = fd;
    } else {
        os_close(fd);
    }
}
