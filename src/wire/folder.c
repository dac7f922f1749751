#include "wire/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* snprintf is stdio, and takes more stack than a hook may. */
struct path {
    char *text;
    size_t size, length;
};

static void add_text(struct path *path, const char *text)
{
    const size_t length = strlen(text);
    if (path->length + length < path->size)
        memcpy(path->text + path->length, text, length + 1);
    path->length += length;
}

static void add_number(struct path *path, uint64_t number, unsigned base)
{
    char digits[24] = {0};
    char *first = &digits[sizeof digits - 1];
    do {
        *--first = "0123456789abcdef"[number % base];
        number /= base;
    } while (number > 0);
    add_text(path, first);
}

const char *wire_shared_place(const char *tmpdir)
{
    return access("/dev/shm", W_OK | X_OK) == 0 ? "/dev/shm" : tmpdir && *tmpdir ? tmpdir : "/tmp";
}

int wire_folder_path(char folder[WIRE_FOLDER_SIZE], const char *llm_dir, const char *tmpdir)
{
    const bool named = llm_dir && *llm_dir;
    const char *base = named ? llm_dir : wire_shared_place(tmpdir);

    struct path path = {.text = folder, .size = WIRE_FOLDER_SIZE};
    if (*base != '/') {
        if (!getcwd(folder, WIRE_FOLDER_SIZE))
            return errno == ERANGE ? ENAMETOOLONG : errno;
        path.length = strlen(folder);
        add_text(&path, "/");
    }
    add_text(&path, base);
    if (!named) {
        add_text(&path, "/llm-");
        add_number(&path, geteuid(), 10);
    }
    if (path.length >= path.size)
        return ENAMETOOLONG;
    while (path.length > 1 && folder[path.length - 1] == '/')
        folder[--path.length] = '\0';
    return 0;
}

int wire_folder_prepare(const char *folder)
{
    const int problem = wire_folder_check(folder);
    if (problem != ENOENT)
        return problem;
    return mkdir(folder, 0700) == 0 || errno == EEXIST ? wire_folder_check(folder) : errno;
}

int wire_folder_check(const char *folder)
{
    struct stat status;
    if (lstat(folder, &status) != 0)
        return errno;
    if (!S_ISDIR(status.st_mode))
        return S_ISLNK(status.st_mode) ? ELOOP : ENOTDIR;
    return status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH)) ? 0 : EPERM;
}

const char *wire_folder_problem(int code)
{
    switch (code) {
    case ELOOP:
        return "it is a symbolic link";
    case EPERM:
        return "it belongs to another user, or others may write to it";
    default:
        return strerror(code);
    }
}

void wire_segment_path(char path[WIRE_PATH_SIZE], const char *folder, int32_t pid, int64_t began)
{
    struct path built = {.text = path, .size = WIRE_PATH_SIZE};
    add_text(&built, folder);
    add_text(&built, "/");
    add_number(&built, (uint32_t)pid, 10);
    add_text(&built, "-");
    add_number(&built, (uint64_t)began, 16);
    add_text(&built, WIRE_SEGMENT_SUFFIX);
}

void wire_run_lock_path(char path[WIRE_PATH_SIZE], const char *folder, uint64_t run)
{
    struct path built = {.text = path, .size = WIRE_PATH_SIZE};
    add_text(&built, folder);
    add_text(&built, "/run-");
    add_number(&built, run, 16);
    add_text(&built, ".lock");
}

/* A run's lock is exclusive, so those who test it do not hinder one another. In a folder for guests, another user may
 * have put something else in its place. */
bool wire_run_holds_lock(const char *lock_path, wire_system_call *call)
{
    const long flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY;
    const long fd = call((const long[WIRE_CALL_WORDS]){SYS_openat, AT_FDCWD, (long)lock_path, flags});
    if (fd < 0)
        return fd == -EMFILE || fd == -ENFILE; /* a later sweep can tell */
    struct stat status;
    const bool held = fstat((int)fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1 &&
                      call((const long[WIRE_CALL_WORDS]){SYS_flock, fd, LOCK_SH | LOCK_NB}) == -EWOULDBLOCK;
    call((const long[WIRE_CALL_WORDS]){SYS_close, fd});
    return held;
}
