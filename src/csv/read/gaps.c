#include "csv/read/gaps.h"

#include "base/text_sanitize.h"
#include "csv/gaps_format.h"
#include "snapshot/gap.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void csv_note_gap(struct packed_file *packed, struct csv_cell name, struct csv_cell ceiling)
{
    const enum omission id = omission_named(csv_cell_excerpt(name).text);
    int64_t bytes;
    if (csv_cell_is(name, GAPS_CSV_ANDROID))
        packed->from_android = true;
    else if (id == OMISSION_COUNT)
        packed->gaps |= gap_bit(gap_named(csv_cell_excerpt(name).text));
    else if (csv_cell_number(ceiling, &(struct csv_notation){.unit = 1}, &bytes) == CSV_NUMBER && bytes >= 0)
        omission_raise(&packed->omissions, id, bytes);
    else
        omission_raise(&packed->omissions, id, NO_CEILING);
}

bool csv_gaps_path(char gaps_path[PATH_MAX], const char *path)
{
    const struct csv_file_name name = csv_file_name_of(path);
    return name.kind && snprintf(gaps_path, PATH_MAX, "%.*s" GAPS_CSV_KIND "%s", (int)(name.kind - path), path,
                                 name.tail) < PATH_MAX;
}

bool csv_path_beside_gaps(char default_path[PATH_MAX], const char *path)
{
    const char *label = strstr(csv_file_name_of(path).base, "LLM" GAPS_CSV_KIND "_");
    return label && snprintf(default_path, PATH_MAX, "%.*sLLM%s", (int)(label - path), path,
                             label + strlen("LLM" GAPS_CSV_KIND)) < PATH_MAX;
}

static enum csv_step take_row(void *context, const struct csv_row *row)
{
    if (row->filled > 0 && !csv_cell_is(row->cells[0], GAPS_CSV_WORD))
        csv_note_gap(context, row->cells[0], row->filled > 2 ? row->cells[2] : csv_cell_of(""));
    return CSV_GO_ON;
}

bool csv_read_gaps(const char *path, struct packed_file *packed, struct error *error)
{
    struct csv_file file = {.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)};
    if (file.fd < 0)
        return errno == ENOENT || errno == ENAMETOOLONG ||
               error_set(error, "cannot open '%s': %s; make it readable", path, strerror(errno));
    text_sanitize(file.name, sizeof file.name, path, strlen(path));
    file.size = lseek(file.fd, 0, SEEK_END);
    const bool done = csv_read_rows(&file, take_row, packed, error);
    close(file.fd);
    return done;
}
