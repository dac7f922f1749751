/* A CSV capture as a source. Opening parses its files once and plays them through, which finds the last moment's
 * peaks and leaves places to jump to. Duplicates share all of that. */
#include "base/clock.h"
#include "base/mem.h"
#include "base/same_file.h"
#include "csv/read/cursor.h"
#include "csv/read/gaps.h"
#include "source/source_ops.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct shelf {
    size_t users;
    struct csv_book book;
    void (*progress)(const char *path, double fraction);
    struct error notice;      /* about a file beside it that has no rows */
    char gaps_path[PATH_MAX]; /* or "" */
    struct csv_player *last;
    struct csv_place **places;
    size_t place_count, place_capacity;
};

struct csv_source {
    struct source source;
    struct shelf *shelf;
    struct csv_player *past; /* made when it is first needed */
};

static bool out_of_memory(const struct shelf *shelf, struct error *error)
{
    csv_out_of_memory(&shelf->book.pages[0].table->file, error);
    return false;
}

static void forget_places(struct shelf *shelf)
{
    csv_player_free(shelf->last);
    shelf->last = NULL;
    while (shelf->place_count > 0)
        mem_free(shelf->places[--shelf->place_count]);
}

static bool keep_place(struct shelf *shelf)
{
    const size_t size = csv_place_size(&shelf->book);
    struct csv_place *place = mem_resize(NULL, size);
    if (!place ||
        !mem_reserve((void *)&shelf->places, &shelf->place_capacity, shelf->place_count + 1, sizeof(void *))) {
        mem_free(place);
        return false;
    }
    shelf->places[shelf->place_count++] = memcpy(place, csv_player_place(shelf->last), size);
    return true;
}

/* There are so few places that they take an eighth of the memory that the figures do. */
static bool play_through(struct shelf *shelf, struct error *error)
{
    struct csv_book *book = &shelf->book;
    forget_places(shelf);
    if (!csv_book_bind(book, error))
        return false;
    size_t packed = 0;
    for (size_t i = 0; i < book->page_count; i++)
        packed += book->pages[i].table->packed_size;
    const size_t count = book->end_moment - book->first_moment;
    const size_t stride = count / (packed / 8 / csv_place_size(book) + 1) + 1;
    shelf->last = csv_player_new(book);
    for (size_t i = 0; shelf->last && i < count; i++) {
        if (i % stride == 0 && !keep_place(shelf))
            return out_of_memory(shelf, error);
        if (i % stride == 0 && shelf->progress)
            shelf->progress(book->pages[0].table->file.name, 1);
        csv_player_step(shelf->last);
    }
    return shelf->last || out_of_memory(shelf, error);
}

/* Takes the table. One with no rows is closed, and is no failure. */
static bool add_table(struct shelf *shelf, struct csv_table *table, struct error *error)
{
    table->file.progress = shelf->progress;
    const bool done = csv_table_read(table, error);
    if (done && table->record_count > 0) {
        shelf->book.pages[shelf->book.page_count++] = (struct csv_page){.table = table};
        return true;
    }
    if (done && (table->group < GROUP_FIRST_SET || shelf->book.page_count == 0))
        error_set(&shelf->notice, "%s has a header and no whole row of figures", table->file.name);
    csv_table_close(table);
    return done;
}

static struct csv_table *open_table(const char *path, struct error *error)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd >= 0)
        return csv_table_open(fd, path, error);
    error_set(error, "cannot open '%s': %s; make it readable or move it away", path, strerror(errno));
    return NULL;
}

static bool has_room_for(const struct shelf *shelf, const struct csv_table *table)
{
    return !table->is_long && !csv_book_page(&shelf->book, table->group);
}

static bool add_sibling(struct shelf *shelf, const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    if (status.st_size == 0) {
        error_set(&shelf->notice, "%s is empty", csv_file_name_of(path).base);
        return true;
    }
    struct csv_table *table = open_table(path, error);
    if (table && has_room_for(shelf, table))
        return add_table(shelf, table, error);
    csv_table_close(table);
    return table != NULL;
}

static bool is_sibling(const struct csv_file_name *own, const struct csv_file_name *other)
{
    return other->kind && other->group != own->group && other->kind - other->base == own->kind - own->base &&
           strncasecmp(other->base, own->base, (size_t)(own->kind - own->base)) == 0 &&
           strcasecmp(other->tail, own->tail) == 0;
}

/* Their names differ in the group alone, in any letter case. */
static bool add_siblings(struct shelf *shelf, const char *path, struct error *error)
{
    const struct csv_file_name own = csv_file_name_of(path);
    const int folder_length = (int)(own.base - path);
    char other[PATH_MAX + NAME_MAX + 1], names[GROUP_COUNT][NAME_MAX + 1] = {0};
    snprintf(other, sizeof other, "%.*s.", folder_length, path);
    DIR *folder = own.kind && !shelf->book.pages[0].table->is_long ? opendir(other) : NULL;
    if (!folder)
        return true;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const struct csv_file_name name = csv_file_name_of(entry->d_name);
        if (is_sibling(&own, &name) && (!*names[name.group] || strcmp(name.tail, own.tail) == 0))
            snprintf(names[name.group], sizeof *names, "%s", entry->d_name);
    }
    closedir(folder);
    for (size_t group = 0; group < GROUP_COUNT; group++) {
        snprintf(other, sizeof other, "%.*s%.*s", folder_length, path, NAME_MAX, names[group]);
        if (*names[group] && !add_sibling(shelf, other, error))
            return false;
    }
    return true;
}

static bool add_gaps(struct shelf *shelf, const char *path, struct error *error)
{
    struct csv_table *table = shelf->book.pages[0].table;
    return table->is_long || !csv_gaps_path(shelf->gaps_path, path) || csv_read_gaps(shelf->gaps_path, table, error);
}

static void release(struct shelf *shelf)
{
    if (--shelf->users > 0)
        return;
    forget_places(shelf);
    mem_free((void *)shelf->places);
    csv_book_free(&shelf->book);
    mem_free(shelf);
}

static struct source *new_handle(struct shelf *shelf, struct error *error)
{
    struct csv_source *self = mem_new(sizeof *self);
    if (!self) {
        out_of_memory(shelf, error);
        return NULL;
    }
    shelf->users++;
    *self = (struct csv_source){.source.kind = &csv_kind, .shelf = shelf};
    return &self->source;
}

static struct source *csv_open(int fd, const char *path, const struct source_options *options, struct error *error)
{
    char beside[PATH_MAX];
    if (csv_path_beside_gaps(beside, path)) {
        close(fd);
        path = beside;
    }
    struct csv_table *table = path == beside ? open_table(path, error) : csv_table_open(fd, path, error);
    struct shelf *shelf = table ? mem_new(sizeof *shelf) : NULL;
    if (!shelf) {
        if (table)
            csv_out_of_memory(&table->file, error);
        csv_table_close(table);
        return NULL;
    }
    *shelf = (struct shelf){.users = 1, .book.interval = options->interval, .progress = options->progress};
    const bool loaded = add_table(shelf, table, error) &&
                        (shelf->book.page_count > 0 ||
                         error_set(error, "%s; capture for longer than one interval", shelf->notice.text)) &&
                        add_siblings(shelf, path, error) && add_gaps(shelf, path, error) && play_through(shelf, error);
    struct source *source = loaded ? new_handle(shelf, error) : NULL;
    release(shelf);
    return source;
}

static struct source *csv_duplicate(const struct source *source, struct error *error)
{
    return new_handle(((const struct csv_source *)source)->shelf, error);
}

static void csv_close(struct source *source)
{
    struct csv_source *self = (struct csv_source *)source;
    csv_player_free(self->past);
    release(self->shelf);
    mem_free(self);
}

static bool csv_now(struct source *source, struct snapshot *snapshot, struct error *error)
{
    const struct shelf *shelf = ((struct csv_source *)source)->shelf;
    if (!shelf->last || !csv_player_show(shelf->last, snapshot))
        return out_of_memory(shelf, error);
    csv_book_warn(&shelf->book, snapshot);
    if (*shelf->notice.text)
        snapshot_warn(snapshot, "%s", shelf->notice.text);
    return !snapshot->out_of_memory || out_of_memory(shelf, error);
}

static bool has_player(struct csv_source *self, struct error *error)
{
    if (!self->past && self->shelf->last)
        self->past = csv_player_new(&self->shelf->book);
    return self->past || out_of_memory(self->shelf, error);
}

/* As in a segment, the past does not include the moment that source_now gives. */
static enum read_result csv_next_past(struct source *source, struct snapshot *snapshot, struct error *error)
{
    struct csv_source *self = (struct csv_source *)source;
    if (!has_player(self, error))
        return READ_FAILED;
    if (csv_player_place(self->past)->moment + 1 >= self->shelf->book.end_moment)
        return READ_END;
    csv_player_step(self->past);
    return csv_player_show(self->past, snapshot) || out_of_memory(self->shelf, error) ? READ_OK : READ_FAILED;
}

static bool csv_seek(struct source *source, size_t moment, struct error *error)
{
    struct csv_source *self = (struct csv_source *)source;
    const struct shelf *shelf = self->shelf;
    if (!has_player(self, error))
        return false;
    const size_t last = shelf->book.end_moment - 1, first = shelf->book.first_moment;
    const size_t wanted = moment < last - first ? first + moment : last;
    size_t place = shelf->place_count - 1;
    while (shelf->places[place]->moment > wanted)
        place--;
    csv_player_jump(self->past, shelf->places[place]);
    while (csv_player_place(self->past)->moment < wanted)
        csv_player_step(self->past);
    return true;
}

static const struct mark *csv_marks(const struct source *source, size_t *count)
{
    (void)source;
    *count = 0;
    return NULL;
}

static double csv_progress(const struct source *source)
{
    const struct csv_source *self = (const struct csv_source *)source;
    return self->past ? (double)(csv_player_place(self->past)->moment + 1) / (double)self->shelf->book.end_moment : 0;
}

static bool csv_covers(const struct source *source, const struct stat *file)
{
    const struct shelf *shelf = ((const struct csv_source *)source)->shelf;
    for (size_t i = 0; i < shelf->book.page_count; i++)
        if (is_open_on(shelf->book.pages[i].table->file.fd, file))
            return true;
    struct stat gaps;
    return stat(shelf->gaps_path, &gaps) == 0 && same_file(&gaps, file);
}

/* The engine stamps each file as it makes it, so a pair may be a second apart. */
static bool could_belong(const struct csv_book *book, const struct csv_table *table)
{
    return !book->pid || !table->pid ||
           (book->pid == table->pid && (table->stamp == UNAVAILABLE || llabs(table->stamp - book->start) <= SECOND));
}

/* A shell's *.csv names that file too. It is no target of its own, so the capture of its process stands for it. */
static bool is_own_stats_file(const struct csv_book *book, const char *path)
{
    const int fd =
        csv_file_name_of(path).pid == book->pid ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
    const bool is_stats = fd >= 0 && csv_is_stats_file(fd);
    if (fd >= 0)
        close(fd);
    return is_stats;
}

static bool csv_absorb(struct source *source, const char *path)
{
    struct csv_source *self = (struct csv_source *)source;
    struct shelf *shelf = self->shelf;
    if (is_own_stats_file(&shelf->book, path))
        return true;
    struct error ignored;
    struct csv_table *table = shelf->users == 1 && !self->past ? open_table(path, &ignored) : NULL;
    if (!table || !has_room_for(shelf, table) || !could_belong(&shelf->book, table)) {
        csv_table_close(table);
        return false;
    }
    const size_t before = shelf->book.page_count;
    if (!add_table(shelf, table, &ignored) || shelf->book.page_count == before)
        return false;
    if (play_through(shelf, &ignored))
        return true;
    const struct csv_page refused = shelf->book.pages[--shelf->book.page_count];
    mem_free(refused.nodes);
    csv_table_close(refused.table);
    play_through(shelf, &ignored); /* If even that fails, every read says that memory ran out. */
    return false;
}

const struct source_kind csv_kind = {
    .noun = "a CSV capture",
    .recognises = csv_is_text,
    .open = csv_open,
    .duplicate = csv_duplicate,
    .close = csv_close,
    .now = csv_now,
    .next_past = csv_next_past,
    .seek = csv_seek,
    .marks = csv_marks,
    .progress = csv_progress,
    .covers = csv_covers,
    .absorb = csv_absorb,
};
