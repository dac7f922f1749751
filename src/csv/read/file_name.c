#include "csv/read/file_name.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool csv_find_group(struct csv_cell cell, enum group_id *group)
{
    for (enum group_id id = 0; id < GROUP_COUNT; id++) {
        if (id != GROUP_SUMMARY && id != GROUP_OVERHEAD && csv_cell_is(cell, group_name(id))) {
            *group = id;
            return true;
        }
    }
    return false;
}

static void read_stamp(struct csv_file_name *name)
{
    const char *label = strcasestr(name->base, "_Pid");
    if (!label)
        return;
    char *end;
    const long pid = strtol(label + strlen("_Pid"), &end, 10);
    name->pid = pid > 0 && pid <= INT32_MAX ? (int32_t)pid : 0;
    struct tm local = {.tm_isdst = -1};
    const time_t seconds = strptime(end, "_%Y.%m.%d-%H.%M.%S", &local) ? mktime(&local) : -1;
    if (seconds >= 0 && seconds < CSV_LATEST_TIME / SECOND)
        name->time = seconds * SECOND;
}

struct csv_file_name csv_file_name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    struct csv_file_name name = {.base = slash ? slash + 1 : path, .time = UNAVAILABLE};
    for (const char *at = name.base; !name.kind && (at = strcasestr(at, "LLM")); at++) {
        struct csv_cell kind = {at + strlen("LLM"), 0};
        while (isalpha((unsigned char)kind.text[kind.length]))
            kind.length++;
        if (kind.length == 0 || csv_find_group(kind, &name.group)) {
            name.kind = kind.text;
            name.tail = kind.text + kind.length;
        }
    }
    read_stamp(&name);
    return name;
}
