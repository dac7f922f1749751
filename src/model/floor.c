#include "model/floor.h"

#include "base/clock.h"

#include <string.h>

#define SHORTEST_WINDOW (2500 * MILLISECOND)

/* Each rise must be this part of their mean. */
#define FAIR_PART 0.25

/* So many rises in a row may be one tooth of a saw. */
enum { TOOTH_RISES = 3 };

static int64_t window_length(size_t scale)
{
    return SHORTEST_WINDOW << 2 * scale;
}

/* fmax is a call, and this runs for every row of every moment of a file. */
static double higher(double a, double b)
{
    return a > b ? a : b;
}

static double recent_growth(const struct floor_scale *scale)
{
    return scale->floors[FLOOR_RISES] - scale->floors[0];
}

static bool is_rising(const struct floor_scale *scale)
{
    const double growth = recent_growth(scale), mean = growth / FLOOR_RISES;
    if (scale->rises < FLOOR_RISES)
        return false;
    for (size_t i = 1; i <= FLOOR_RISES; i++)
        if (scale->floors[i] - scale->floors[i - 1] < FAIR_PART * mean || (double)scale->swings[i] >= growth)
            return false;
    /* A slow saw's first tooth cannot be told from a leak, but its next ones only climb back to where that one ended.
     */
    return scale->floors[FLOOR_RISES] > scale->ceiling + 2 * mean;
}

static void close_window(struct floor_scale *scale)
{
    const double before = scale->floors[FLOOR_RISES];
    const bool rose = scale->closed > 0 && scale->low > before;
    if (!rose && scale->rises >= TOOTH_RISES)
        scale->ceiling = higher(scale->ceiling, before);
    scale->rises = rose ? scale->rises + (scale->rises < FLOOR_RISES) : 0;

    memmove(scale->floors, scale->floors + 1, FLOOR_RISES * sizeof *scale->floors);
    memmove(scale->swings, scale->swings + 1, FLOOR_RISES * sizeof *scale->swings);
    scale->floors[FLOOR_RISES] = scale->low;
    scale->swings[FLOOR_RISES] = (float)higher(scale->high - scale->low, scale->doubt);
    scale->closed += scale->closed <= FLOOR_RISES;

    const bool rising = is_rising(scale);
    if (rising && !scale->rising)
        scale->since = scale->window - FLOOR_RISES;
    if (rising)
        scale->until = scale->window;
    scale->rising = rising;
}

static void open_window(struct floor_scale *scale, int64_t window, double value)
{
    scale->window = window;
    scale->low = scale->high = value;
    scale->doubt = 0;
}

void floor_add(struct floor *floor, int64_t time, double value, double doubt)
{
    if (!floor->begun)
        floor->began = time;
    const int64_t shortest = (time - floor->began) / SHORTEST_WINDOW;
    for (size_t i = 0; i < FLOOR_SCALES; i++) {
        struct floor_scale *scale = &floor->scales[i];
        const int64_t window = shortest >> 2 * i; /* as window_length, without a division for each */
        for (int closed = 0; scale->window < window && closed <= FLOOR_RISES + 1; closed++) {
            close_window(scale);
            open_window(scale, scale->window + 1, scale->window + 1 < window ? floor->latest : value);
        }
        if (!floor->begun || scale->window < window)
            open_window(scale, window, value);
        scale->low = value < scale->low ? value : scale->low;
        scale->high = higher(scale->high, value);
        scale->doubt = higher(scale->doubt, doubt);
    }
    floor->begun = true;
    floor->latest = value;
}

/* Long windows are slow to notice that growth has stopped, so they take the word of shorter ones that saw it stop. */
static bool has_just_stopped(const struct floor *floor, size_t coarse)
{
    for (size_t i = 0; i < coarse; i++) {
        const struct floor_scale *fine = &floor->scales[i];
        if (fine->until > 0 && !fine->rising && fine->floors[FLOOR_RISES] <= fine->ceiling &&
            (fine->window - fine->until) * window_length(i) < 3 * window_length(coarse))
            return true;
    }
    return false;
}

static double recent_rate(const struct floor *floor, size_t scale)
{
    enum { WINDOWS = FLOOR_RISES / 2 };
    const double *floors = floor->scales[scale].floors;
    return (floors[FLOOR_RISES] - floors[FLOOR_RISES - WINDOWS]) * (double)SECOND /
           (double)(WINDOWS * window_length(scale));
}

bool floor_growth(const struct floor *floor, double least, struct growth *growth)
{
    *growth = (struct growth){0};
    for (size_t i = 0; i < FLOOR_SCALES; i++) {
        const struct floor_scale *scale = &floor->scales[i];
        const int64_t duration = (scale->until - scale->since) * window_length(i);
        if (scale->rising && recent_growth(scale) >= least && duration > growth->duration &&
            !has_just_stopped(floor, i))
            *growth = (struct growth){recent_rate(floor, i), duration, i, recent_growth(scale)};
    }
    return growth->duration > 0;
}

double floor_fall(const struct floor *floor, size_t scale)
{
    const struct floor_scale *at = &floor->scales[scale];
    double highest = 0;
    for (size_t i = FLOOR_RISES + 1 - at->closed; i <= FLOOR_RISES; i++)
        highest = higher(highest, at->floors[i]);
    return higher(highest - floor->latest, 0);
}
