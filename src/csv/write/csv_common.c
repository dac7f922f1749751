#include "csv/write/csv_common.h"

#include "snapshot/gap.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

uint32_t csv_gaps_of(const struct snapshot *snapshot)
{
    uint32_t gaps = 0;
    for (enum gap_id id = GAP_NONE + 1; id < GAP_COUNT; id++)
        if ((gap_cause(id)->bounded | gap_cause(id)->unbounded) & ROWS_MEMORY)
            gaps |= gap_bit(id);
    return snapshot->gaps & gaps;
}

static int make_absolute(char absolute[CSV_FOLDER_SIZE], const char *folder)
{
    size_t used = 0;
    if (folder[0] == '\0')
        return ENOENT;
    if (folder[0] != '/') {
        if (!getcwd(absolute, CSV_FOLDER_SIZE))
            return errno;
        used = strlen(absolute);
    }
    const int length = snprintf(absolute + used, CSV_FOLDER_SIZE - used, "%s%s", used > 1 ? "/" : "", folder);
    return used + (size_t)length < CSV_FOLDER_SIZE ? 0 : ENAMETOOLONG;
}

static int make_folder(const char *path)
{
    if (mkdir(path, 0777) == 0)
        return 0;
    const int code = errno;
    struct stat status;
    if (stat(path, &status) != 0)
        return code;
    return S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
}

static int make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        const int code = make_folder(path);
        *slash = '/';
        if (code != 0)
            return code;
    }
    return make_folder(path);
}

bool csv_prepare_folder(char absolute[CSV_FOLDER_SIZE], const char *folder, struct error *error)
{
    int code = make_absolute(absolute, folder);
    if (code == 0)
        code = make_folders(absolute);
    if (code == 0 && access(absolute, W_OK | X_OK) != 0)
        code = errno;
    return code == 0 || error_set(error, "cannot write CSV files in '%s': %s; name a folder that you can write to",
                                  folder, strerror(code));
}

void csv_path(char path[PATH_MAX], const char *folder, const char *kind, struct csv_stamp stamp)
{
    const time_t seconds = (time_t)stamp.seconds;
    struct tm local = {0};
    localtime_r(&seconds, &local);
    snprintf(path, PATH_MAX, "%s/LLM%s_Pid%d_%04d.%02d.%02d-%02d.%02d.%02d.csv", folder, kind, (int)stamp.pid,
             local.tm_year + 1900, local.tm_mon + 1, local.tm_mday, local.tm_hour, local.tm_min, local.tm_sec);
}

void csv_add_name(struct buffer *buffer, const char *name, const char *special)
{
    for (const char *at = name; *at;) {
        const bool at_edge = (at == name && strchr(" =+-@", *at)) || strcmp(at, " ") == 0;
        if (at_edge || strchr(special, *at)) {
            buffer_format(buffer, "\\x%02x", (unsigned char)*at++);
            continue;
        }
        size_t plain = strcspn(at, special);
        if (at[plain] == '\0' && at[plain - 1] == ' ')
            plain--;
        buffer_add(buffer, at, plain);
        at += plain;
    }
}
