#include "source/catalog/segment_folder.h"

#include "base/xalloc.h"
#include "source/catalog/guests.h"
#include "source/live/segment_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool segment_folder_name(char home[WIRE_FOLDER_SIZE], struct error *error)
{
    const int code = wire_folder_path(home, getenv("LLM_DIR"), getenv("TMPDIR"));
    return code == 0 ||
           error_set(error, "cannot name the segments' folder: %s; set LLM_DIR to a short path", strerror(code));
}

struct folder_walk {
    const char *home;
    segment_folder_visitor *visit;
    void *context;
};

/* Returns 0, or an errno value for a folder that cannot be opened. */
static int visit_folder(struct folder_walk *walk, const char *path)
{
    const int fd = segment_folder_open_own(path);
    if (fd < 0)
        return errno;
    DIR *folder = xcheck(fdopendir(fd));
    walk->visit(folder, path, walk->context);
    closedir(folder);
    return 0;
}

static void visit_guests(const struct guests *guests, void *context)
{
    struct folder_walk *walk = context;
    if (guests_belong_to(guests, walk->home))
        visit_folder(walk, guests->folder);
}

bool segment_folders_visit(const char *home, segment_folder_visitor *visit, void *context, struct error *error)
{
    struct folder_walk walk = {.home = home, .visit = visit, .context = context};
    int code = wire_folder_check(home);
    if (code == 0)
        code = visit_folder(&walk, home);
    if (code != 0 && code != ENOENT)
        return error_set(error, "cannot use the folder %s: %s; set LLM_DIR to a folder of your own", home,
                         wire_folder_problem(code));
    guests_visit(visit_guests, &walk);
    return true;
}
