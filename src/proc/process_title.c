#include "proc/process_title.h"

#include "base/text.h"
#include "proc/procfs.h"

#include <string.h>
#include <unistd.h>

void process_title_read(int32_t pid, char title[PROCESS_TITLE_SIZE])
{
    char line[1024];
    const int fd = procfs_descriptor(procfs_folder_of(pid).path, "cmdline");
    if (fd < 0)
        return;
    const ssize_t size = read(fd, line, sizeof line - 1);
    close(fd);
    size_t length = size > 0 ? (size_t)size : 0;
    while (length > 0 && (line[length - 1] == '\0' || line[length - 1] == ' '))
        length--;
    line[length] = '\0';

    /* A rewritten title is one argument, whose later words may be paths. */
    const char *slash = *line == '/' || *line == '.' ? memrchr(line, '/', strcspn(line, " ")) : NULL;
    const char *start = slash ? slash + 1 : line;
    for (size_t i = 0; i < length; i++)
        if (line[i] == '\0')
            line[i] = ' ';
    if (*start)
        text_escape(title, PROCESS_TITLE_SIZE, start, strlen(start));
}
