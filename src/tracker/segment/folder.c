#include "tracker/segment/folder.h"

#include "tracker/segment/sweep.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    bool prepared;
    uid_t user;
    char run_lock_path[WIRE_PATH_SIZE];
} folder;

static int use_own_folder(struct surroundings *surroundings)
{
    memcpy(surroundings->folder, surroundings->own_folder, sizeof surroundings->folder);
    return surroundings->folder_problem ? surroundings->folder_problem : wire_folder_prepare(surroundings->folder);
}

/* Once the run has removed it, anyone could make a folder or a link of that name. */
static bool use_guest_folder(struct surroundings *surroundings)
{
    char *path = memcpy(surroundings->folder, surroundings->guest_folder, sizeof surroundings->folder);
    char *slash = strrchr(path, '/');
    struct stat outer;
    *slash = '\0';
    const bool genuine = lstat(path, &outer) == 0 && S_ISDIR(outer.st_mode) &&
                         (outer.st_uid == 0 || outer.st_uid == folder.user) && !(outer.st_mode & (S_IWGRP | S_IWOTH));
    *slash = '/';
    return genuine;
}

static int choose_as_guest(struct surroundings *surroundings)
{
    if ((surroundings->folder_named && use_own_folder(surroundings) == 0) || use_guest_folder(surroundings))
        return 0;
    const int problem = wire_folder_path(surroundings->folder, NULL, NULL);
    return problem ? problem : wire_folder_prepare(surroundings->folder);
}

int folder_prepare(struct surroundings *surroundings)
{
    const uid_t user = geteuid();
    if (folder.prepared && user != folder.user && !surroundings->folder_named)
        surroundings->folder_problem = wire_folder_path(surroundings->own_folder, NULL, NULL);
    folder.prepared = true;
    folder.user = user;
    const bool is_guest = *surroundings->guest_folder && user != surroundings->run_user;
    const int problem = is_guest ? choose_as_guest(surroundings) : use_own_folder(surroundings);
    if (problem)
        return problem;
    wire_run_lock_path(folder.run_lock_path, surroundings->folder, surroundings->run);
    sweep_segments(surroundings->folder);
    return 0;
}

bool folder_run_collects(uint64_t run)
{
    return run != 0 && sweep_run_is_there(folder.run_lock_path);
}
