#include "tracker/folder.h"

#include "tracker/os.h"
#include "tracker/sweep.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

static struct {
    bool prepared;
    uid_t user;
    char run_lock_path[WIRE_PATH_SIZE];
} folder;

int folder_prepare(struct surroundings *surroundings)
{
    if (folder.prepared && geteuid() != folder.user && !surroundings->folder_named)
        surroundings->folder_problem = wire_folder_path(surroundings->folder, NULL, NULL);
    folder.prepared = true;
    folder.user = geteuid();
    const int problem =
        surroundings->folder_problem ? surroundings->folder_problem : wire_folder_prepare(surroundings->folder);
    if (problem)
        return problem;
    wire_run_lock_path(folder.run_lock_path, surroundings->folder, surroundings->run);
    sweep_dead_segments(surroundings->folder);
    return 0;
}

bool folder_run_collects(uint64_t run)
{
    const int fd = run ? os_open(folder.run_lock_path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK) : -1;
    if (fd < 0)
        return false;
    const bool held = os_flock(fd, LOCK_SH | LOCK_NB) == -EWOULDBLOCK;
    os_close(fd);
    return held;
}
