#include "csv/write/long_csv.h"

#include "base/file.h"
#include "base/iso_time.h"
#include "base/xalloc.h"
#include "csv/gaps_format.h"
#include "snapshot/gap.h"

#include <csv.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEADER "time,group,name,bytes,peak,blocks\n"
#define LONGEST_WAIT (100 * MILLISECOND)

struct long_csv {
    char folder[CSV_FOLDER_SIZE]; /* empty for standard output */
    char path[PATH_MAX];
    int fd;
    bool is_file, has_header;
    struct buffer queue, name;
    size_t sent; /* of the queue */
};

struct long_csv *long_csv_open(const char *folder, struct error *error)
{
    struct long_csv *csv = xalloc(1, sizeof *csv);
    if (strcmp(folder, "-") == 0) {
        struct stat status;
        csv->fd = STDOUT_FILENO;
        csv->is_file = fstat(csv->fd, &status) == 0 && S_ISREG(status.st_mode);
        snprintf(csv->path, sizeof csv->path, "standard output");
        return csv;
    }
    csv->fd = -1;
    csv->is_file = true;
    if (csv_prepare_folder(csv->folder, folder, error))
        return csv;
    mem_free(csv);
    return NULL;
}

int long_csv_create(char path[PATH_MAX], int *fd, const char *folder, const char *kind, struct csv_stamp stamp,
                    const char *header)
{
    struct buffer text = {0};
    buffer_add_text(&text, header);
    int code = EEXIST;
    for (; code == EEXIST; stamp.seconds++) {
        struct temp_file temp;
        csv_path(path, folder, kind, stamp);
        code = temp_file_open(&temp, folder, path);
        if (code == 0)
            code = temp_file_close(&temp, file_append(temp.fd, &text));
    }
    buffer_free(&text);
    *fd = code == 0 ? open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW) : -1;
    return code == 0 && *fd < 0 ? errno : code;
}

void long_csv_add_name(struct buffer *out, struct buffer *cell, const char *name)
{
    buffer_clear(cell);
    /* A spreadsheet that splits at semicolons would start a cell, and so perhaps a formula, after one. */
    csv_add_name(cell, name, ";");
    if (!strpbrk(name, ",\"")) {
        buffer_add(out, cell->bytes, cell->size);
        return;
    }
    const size_t size = csv_write(NULL, 0, cell->bytes, cell->size);
    csv_write(buffer_extend(out, size), size, cell->bytes, cell->size);
}

static void add_value(struct buffer *queue, int64_t value)
{
    buffer_add_text(queue, ",");
    if (value != UNAVAILABLE)
        buffer_format(queue, "%" PRId64, value);
}

static void add_group(struct long_csv *csv, const char *time, const struct snapshot *snapshot, enum group_id id)
{
    const struct group *group = &snapshot->groups[id];
    char start[128];
    snprintf(start, sizeof start, "%s,%s,", time, group_name(id));
    for (size_t i = 0; i < group->count; i++) {
        const struct row *row = &group->rows[i];
        if (row->kind == ROW_PART) /* the file has no kinds, so it would be read as a tag */
            continue;
        buffer_add_text(&csv->queue, start);
        long_csv_add_name(&csv->queue, &csv->name, row->name);
        add_value(&csv->queue, row->bytes);
        add_value(&csv->queue, snapshot->peaks_sampled ? UNAVAILABLE : row->peak);
        add_value(&csv->queue, row->blocks);
        buffer_add_text(&csv->queue, "\n");
    }
}

static void add_gap(struct long_csv *csv, const char *time, const char *name, int64_t ceiling)
{
    buffer_format(&csv->queue, "%s," GAPS_CSV_WORD ",%s,", time, name);
    add_value(&csv->queue, ceiling == NO_CEILING ? UNAVAILABLE : ceiling);
    buffer_add_text(&csv->queue, ",\n");
}

static void add_gaps(struct long_csv *csv, const char *time, const struct snapshot *snapshot)
{
    const uint32_t gaps = csv_gaps_of(snapshot);
    for (enum gap_id id = GAP_NONE + 1; id < GAP_COUNT; id++)
        if (gaps & gap_bit(id))
            add_gap(csv, time, gap_cause(id)->name, NO_CEILING);
    if (snapshot_is_android(snapshot))
        add_gap(csv, time, GAPS_CSV_ANDROID, NO_CEILING);
}

void long_csv_omit(struct long_csv *csv, int64_t when, const struct omissions *omissions)
{
    char time[ISO_TIME_SIZE];
    iso_time(time, when);
    for (enum omission id = 0; csv->has_header && id < OMISSION_COUNT; id++)
        if (omissions->ceilings[id] != 0)
            add_gap(csv, time, omission_cause(id)->name, omissions->ceilings[id]);
}

static void add_ruled(struct long_csv *csv, const char *time, const struct group *tags)
{
    for (size_t i = 0; i < tags->count; i++) {
        if (!tags->rows[i].derived)
            continue;
        buffer_format(&csv->queue, "%s," GAPS_CSV_RULED ",", time);
        long_csv_add_name(&csv->queue, &csv->name, tags->rows[i].name);
        buffer_add_text(&csv->queue, ",,,\n");
    }
}

bool long_csv_add(struct long_csv *csv, const struct snapshot *snapshot, struct error *error)
{
    if (!csv->has_header) {
        csv->has_header = true;
        int code = 0;
        if (csv->folder[0])
            code = long_csv_create(csv->path, &csv->fd, csv->folder, "Long", csv_stamp_of(snapshot), HEADER);
        else
            buffer_add_text(&csv->queue, HEADER);
        if (code != 0)
            return file_error(error, csv->path, code);
    }
    char time[ISO_TIME_SIZE];
    iso_time(time, snapshot->time);
    add_gaps(csv, time, snapshot); /* first, so that no cut leaves the values without them */
    for (enum group_id id = 0; id < GROUP_COUNT; id++)
        if (csv_holds_group(id))
            add_group(csv, time, snapshot, id);
    add_ruled(csv, time, &snapshot->groups[GROUP_DEFAULT]);
    return true;
}

/* Once poll() has said so, a pipe takes up to PIPE_BUF bytes at once and in one piece. */
static int send_lines(struct long_csv *csv)
{
    const char *start = csv->queue.bytes + csv->sent;
    size_t size = csv->queue.size - csv->sent;
    if (size > PIPE_BUF) {
        const char *last = memrchr(start, '\n', PIPE_BUF);
        size = last ? (size_t)(last - start) + 1 : PIPE_BUF;
    }
    const ssize_t written = write(csv->fd, start, size);
    if (written < 0)
        return errno;
    csv->sent += (size_t)written;
    return 0;
}

static int send_to_stream(struct long_csv *csv)
{
    struct pollfd stream = {.fd = csv->fd, .events = POLLOUT};
    if (csv->queue.size == 0) /* A reader that leaves is noticed now, and not a whole interval later. */
        return poll(&stream, 1, 0) > 0 && (stream.revents & (POLLERR | POLLHUP)) ? EPIPE : 0;

    const int64_t deadline = clock_now() + LONGEST_WAIT;
    int code = 0;
    while (code == 0 && csv->sent < csv->queue.size) {
        const int64_t left = deadline - clock_now();
        code = left > 0 && poll(&stream, 1, (int)(left / MILLISECOND)) > 0 ? send_lines(csv) : EAGAIN;
    }
    return code;
}

enum long_csv_flow long_csv_send(struct long_csv *csv, struct error *error)
{
    int code = 0;
    if (!csv->is_file)
        code = send_to_stream(csv);
    else if (csv->queue.size > 0)
        code = file_append(csv->fd, &csv->queue);
    if (code == EAGAIN || code == EINTR)
        return LONG_CSV_WAITING;

    buffer_clear(&csv->queue);
    csv->sent = 0;
    if (code == 0)
        return LONG_CSV_SENT;
    if (code == EPIPE || code == ECONNRESET)
        return LONG_CSV_CLOSED;
    file_error(error, csv->path, code);
    return LONG_CSV_FAILED;
}

bool long_csv_close(struct long_csv *csv, struct error *error)
{
    const bool closed = !csv->folder[0] || csv->fd < 0 || close(csv->fd) == 0 || file_error(error, csv->path, errno);
    buffer_free(&csv->queue);
    buffer_free(&csv->name);
    mem_free(csv);
    return closed;
}
