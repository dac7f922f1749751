#include "tracker/segment/sweep.h"

#include "base/clock.h"
#include "base/hash.h"
#include "tracker/os/os.h"
#include "wire/folder.h"
#include "wire/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { NAME_SIZE = WIRE_PATH_SIZE - WIRE_FOLDER_SIZE - 1 };

struct dead {
    char name[NAME_SIZE];
    int64_t found_dead, last_active, bytes;
    bool small;
};

struct quota {
    struct dead newest[WIRE_MAX_DEAD + 1]; /* newest first */
    size_t count;
};

/* Static, because a hook may have little stack. */
SPARSE static struct {
    const char *folder;
    int64_t time;
    uint64_t present_run; /* the last that was found to be there */
    uint32_t patience;    /* how many more segments in use are worth a look */
    char path[WIRE_PATH_SIZE];
    struct quota small, others;
} sweep;

static const char *path_of(const char *name)
{
    memcpy(stpcpy(stpcpy(sweep.path, sweep.folder), "/"), name, strlen(name) + 1);
    return sweep.path;
}

static bool awaits_its_run(const struct wire_header *header)
{
    const uint64_t run = header->identity.run;
    if (run == 0 || (header->state == WIRE_RUNNING && header->found_dead != 0))
        return false;
    if (run != sweep.present_run) {
        wire_run_lock_path(sweep.path, sweep.folder, run);
        sweep.present_run = wire_run_holds_lock(sweep.path, os_call_with) ? run : sweep.present_run;
    }
    return run == sweep.present_run;
}

/* In a folder for guests, another user may have made the file, or linked it there. */
static bool read_if_ended(int fd, struct wire_header *header, struct stat *status)
{
    return os_flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, status) == 0 && status->st_nlink == 1 &&
           os_read(fd, header, sizeof *header) == sizeof *header &&
           memcmp(header->magic, WIRE_MAGIC, sizeof header->magic) == 0 && header->version <= WIRE_VERSION;
}

enum fate { FATE_STAYS, FATE_EXITED, FATE_DEAD };

/* A host that has exited could not remove its file, as after it dropped privileges, or its run was killed. */
static enum fate read_fate(const char *name, struct dead *dead)
{
    SPARSE static struct wire_header header;
    struct stat status;
    const int fd = os_open(path_of(name), O_RDWR | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return FATE_STAYS;
    enum fate fate = FATE_STAYS;
    if (read_if_ended(fd, &header, &status) && !awaits_its_run(&header))
        fate = header.state == WIRE_RUNNING ? FATE_DEAD : FATE_EXITED;
    if (fate == FATE_DEAD && header.found_dead == 0) {
        header.found_dead = sweep.time;
        os_write_at(fd, &sweep.time, sizeof sweep.time, offsetof(struct wire_header, found_dead));
    }
    os_close(fd);
    if (fate == FATE_DEAD) {
        *dead = (struct dead){.found_dead = header.found_dead,
                              .last_active = header.active,
                              .bytes = (int64_t)status.st_blocks * 512,
                              .small = header.heap.peak < WIRE_SMALL_HEAP};
        memcpy(dead->name, name, strlen(name));
    }
    return fate;
}

static void remove_oldest(struct quota *quota)
{
    os_unlink(path_of(quota->newest[--quota->count].name));
}

/* By when they ended and not when they started: a server that has run for a week and is killed last matters most. */
static bool died_before(const struct dead *a, const struct dead *b)
{
    return a->found_dead != b->found_dead ? a->found_dead < b->found_dead : a->last_active < b->last_active;
}

static void add_to_quota(const struct dead *dead)
{
    struct quota *quota = dead->small ? &sweep.small : &sweep.others;
    size_t at = quota->count++;
    for (; at > 0 && died_before(&quota->newest[at - 1], dead); at--)
        quota->newest[at] = quota->newest[at - 1];
    quota->newest[at] = *dead;
    if (quota->count > WIRE_MAX_DEAD)
        remove_oldest(quota);
}

/* Whoever finds a new end sweeps the whole folder. Returns whether to go on. */
static bool consider(const char *name)
{
    const size_t length = strlen(name), suffix = strlen(WIRE_SEGMENT_SUFFIX);
    if (length <= suffix || length >= NAME_SIZE || strcmp(name + length - suffix, WIRE_SEGMENT_SUFFIX) != 0)
        return true;
    struct dead dead;
    const enum fate fate = read_fate(name, &dead);
    if (fate == FATE_STAYS)
        return sweep.patience-- > 0;
    if (fate == FATE_EXITED || dead.found_dead == sweep.time)
        sweep.patience = UINT32_MAX;
    if (fate == FATE_EXITED)
        os_unlink(path_of(name));
    else
        add_to_quota(&dead);
    return true;
}

/* Always 8, and n or more about once in n / 4 times. So a start among thousands of live segments looks at some thirty
 * on average, and yet the end of the list has its turn. */
static uint32_t draw_patience(void)
{
    enum { FEW = 4, DRAWS = 1 << 20 };
    return FEW + FEW * DRAWS / (hash_word((uint64_t)sweep.time) % DRAWS + 1);
}

static void hold_to_size(struct quota *quota)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < quota->count; i++)
        bytes += quota->newest[i].bytes;
    while (quota->count > 1 && bytes > WIRE_MAX_DEAD_BYTES) {
        bytes -= quota->newest[quota->count - 1].bytes;
        remove_oldest(quota);
    }
}

void sweep_segments(const char *folder)
{
    struct rlimit file_size;
    if (getrlimit(RLIMIT_FSIZE, &file_size) != 0 || file_size.rlim_cur < sizeof(struct wire_header))
        return; /* writing a stamp would raise SIGXFSZ */
    sweep.folder = folder;
    sweep.time = clock_wall();
    sweep.present_run = 0;
    sweep.patience = draw_patience();
    sweep.small.count = sweep.others.count = 0;
    os_list_folder(folder, consider);
    hold_to_size(&sweep.small);
    hold_to_size(&sweep.others);
}
