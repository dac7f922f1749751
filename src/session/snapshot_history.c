#include "session/snapshot_history.h"

#include <math.h>
#include <string.h>

/* With names of a usual length. */
static size_t size_of(const struct snapshot *moment)
{
    enum { USUAL_NAME = 64 };
    size_t size = moment->share_capacity * sizeof(struct share) + moment->share_count * USUAL_NAME;
    for (const struct group *group = moment->groups; group < moment->groups + GROUP_COUNT; group++)
        size += group->capacity * sizeof(struct row) + group->count * USUAL_NAME;
    return size + sheets_size(&moment->sheets);
}

static bool is_overfull(const struct album *album)
{
    size_t size = 0;
    for (size_t i = 0; i < album->count; i++)
        size += size_of(&album->moments[i]);
    return album->count > ALBUM_MOMENTS || (album->count > 2 && size > ALBUM_BYTES);
}

/* Drops the moment that leaves the smallest gap for its age. */
static void thin(struct album *album)
{
    struct snapshot *moments = album->moments;
    size_t victim = 1;
    double least = INFINITY;
    for (size_t i = 1; i + 1 < album->count; i++) {
        const double age = (double)(moments[album->count - 1].time - moments[i].time);
        const double loss = (double)(moments[i + 1].time - moments[i - 1].time) / pow(age, 0.75);
        if (loss < least) {
            least = loss;
            victim = i;
        }
    }
    snapshot_free(&moments[victim]);
    memmove(&moments[victim], &moments[victim + 1], (--album->count - victim) * sizeof *moments);
    moments[album->count] = (struct snapshot){0};
}

bool album_add(struct album *album, const struct snapshot *moment, int64_t least_gap)
{
    if (album->count > 0 && album->moments->started != moment->started)
        album_clear(album);
    if (moment->time < 0)
        return true;
    const int64_t gap = album->count > 0 ? moment->time - album->moments[album->count - 1].time : INT64_MAX;
    if (gap <= 0 || gap < least_gap)
        return true;

    struct snapshot lighter = *moment;
    lighter.charge_count = 0;
    if (!snapshot_copy(&album->moments[album->count], &lighter)) {
        snapshot_free(&album->moments[album->count]);
        return false;
    }
    album->count++;
    while (is_overfull(album))
        thin(album);
    return true;
}

void album_clear(struct album *album)
{
    while (album->count > 0)
        snapshot_free(&album->moments[--album->count]);
}

size_t album_before(const struct album *album, int64_t time)
{
    size_t count = 0;
    while (count < album->count && album->moments[count].time < time)
        count++;
    return count;
}
