#include "tracker/segment/folder.h"

#include "tracker/os/os.h"
#include "tracker/segment/sweep.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

SPARSE static struct {
    bool prepared;
    uid_t user;
    char run_lock_path[WIRE_PATH_SIZE];
} folder;

static int use_own_folder(struct environment *environment)
{
    memcpy(environment->folder, environment->own_folder, sizeof environment->folder);
    return environment->folder_problem ? environment->folder_problem : wire_folder_prepare(environment->folder);
}

/* Once the run has removed it, anyone could make a folder or a link of that name. */
static bool use_guest_folder(struct environment *environment)
{
    char *path = memcpy(environment->folder, environment->guest_folder, sizeof environment->folder);
    char *slash = strrchr(path, '/');
    struct stat outer;
    *slash = '\0';
    const bool genuine = lstat(path, &outer) == 0 && S_ISDIR(outer.st_mode) &&
                         (outer.st_uid == 0 || outer.st_uid == folder.user) && !(outer.st_mode & (S_IWGRP | S_IWOTH));
    *slash = '/';
    return genuine;
}

static int choose_as_guest(struct environment *environment)
{
    if ((environment->folder_named && use_own_folder(environment) == 0) || use_guest_folder(environment))
        return 0;
    const int problem = wire_folder_path(environment->folder, NULL, NULL);
    return problem ? problem : wire_folder_prepare(environment->folder);
}

int folder_prepare(struct environment *environment)
{
    const uid_t user = geteuid();
    if (folder.prepared && user != folder.user && !environment->folder_named)
        environment->folder_problem = wire_folder_path(environment->own_folder, NULL, NULL);
    folder.prepared = true;
    folder.user = user;
    const bool is_guest = *environment->guest_folder && user != environment->run_user;
    const int problem = is_guest ? choose_as_guest(environment) : use_own_folder(environment);
    if (problem)
        return problem;
    wire_run_lock_path(folder.run_lock_path, environment->folder, environment->run);
    if (!folder_run_collects(environment->run)) /* a run tidies the folder itself */
        sweep_segments(environment->folder);
    return 0;
}

bool folder_run_collects(uint64_t run)
{
    return run != 0 && wire_run_holds_lock(folder.run_lock_path, os_call_with);
}
