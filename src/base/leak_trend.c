#include "base/leak_trend.h"

#include <assert.h>

/* Each rise must be at least this share of the mean rise. */
#define LEAST_SHARE 0.25

/* This many rises in a row may be one tooth of a sawtooth. */
enum { TOOTH_RISES = 3 };

enum { LEAST_CLIMB = 1 << 20, LEAST_CLIMB_VALUES = 3 };
#define LEAST_CLIMB_TIME SECOND

static int64_t window_length(size_t scale)
{
    return LEAK_TREND_WINDOW << 2 * scale;
}

/* fmax is a call, and this runs for every row of every snapshot of a file. */
static double higher(double a, double b)
{
    return a > b ? a : b;
}

static double lower(double a, double b)
{
    return a < b ? a : b;
}

/* Of the window that closed `back` windows before the latest. */
static size_t ring_index(const struct leak_trend_scale *scale, size_t back)
{
    static_assert(LEAK_TREND_RING > LEAK_TREND_RISES, "a run of rises fits");
    return (size_t)((scale->closed - back) % LEAK_TREND_RING);
}

static double minimum_at(const struct leak_trend_scale *scale, size_t back)
{
    return scale->minima[ring_index(scale, back)];
}

static double recent_growth(const struct leak_trend_scale *scale)
{
    return minimum_at(scale, 0) - minimum_at(scale, LEAK_TREND_RISES);
}

static bool is_rising(const struct leak_trend_scale *scale)
{
    const double growth = recent_growth(scale), mean = growth / LEAK_TREND_RISES;
    for (size_t i = 0; i < LEAK_TREND_RISES; i++)
        if (minimum_at(scale, i) - minimum_at(scale, i + 1) < LEAST_SHARE * mean ||
            (double)scale->swings[ring_index(scale, i)] >= growth)
            return false;
    /* A slow sawtooth's first tooth looks like a leak, but later teeth only climb back to the ceiling. */
    return minimum_at(scale, 0) > scale->ceiling + 2 * mean;
}

/* In a noisy row a rise cannot be predicted, so this avoids branching on it. */
static inline void close_window(struct leak_trend_scale *scale)
{
    const double before = minimum_at(scale, 0);
    const int rose = (scale->closed > 0) & (scale->low > before);
    if (scale->rises * (1 - rose) >= TOOTH_RISES)
        scale->ceiling = higher(scale->ceiling, before);
    scale->rises = rose * (scale->rises + (scale->rises < LEAK_TREND_RISES));

    scale->closed++;
    scale->minima[ring_index(scale, 0)] = scale->low;
    scale->swings[ring_index(scale, 0)] = (float)higher(scale->high - scale->low, scale->uncertainty);

    const bool rising = scale->rises == LEAK_TREND_RISES && is_rising(scale);
    if (rising && !scale->rising)
        scale->since = scale->window - LEAK_TREND_RISES;
    if (rising)
        scale->until = scale->window;
    scale->rising = rising;
}

static void open_window(struct leak_trend_scale *scale, int64_t window, double value)
{
    scale->window = window;
    scale->low = scale->high = value;
    scale->uncertainty = 0;
}

static void widen(struct leak_trend_scale *scale, double low, double high, double uncertainty)
{
    scale->low = lower(scale->low, low);
    scale->high = higher(scale->high, high);
    scale->uncertainty = higher(scale->uncertainty, uncertainty);
}

/* Closes the open window and those before `window`, in which the latest value held. */
static void close_windows(struct leak_trend_scale *scale, int64_t window, double latest)
{
    close_window(scale);
    for (int closed = 1; scale->window + 1 < window && closed <= LEAK_TREND_RISES + 1; closed++) {
        open_window(scale, scale->window + 1, latest);
        close_window(scale);
    }
}

/* Where values come more slowly than windows, a rise is followed by a level window, so there is no run to judge. */
static bool is_too_fine(const struct leak_trend_scale *scale, int64_t window, double latest)
{
    return window - scale->window == 2 && scale->rises == 0 && scale->low == latest;
}

/* Closes two windows with equal minima. Swings matter only within a run of rises, so they are not stored. */
static void close_level_pair(struct leak_trend_scale *scale)
{
    scale->closed += 2;
    scale->minima[ring_index(scale, 1)] = scale->minima[ring_index(scale, 0)] = scale->low;
}

static void merge_into_coarser(struct leak_trend_scale *scale)
{
    widen(scale + 1, scale->low, scale->high, scale->uncertainty);
}

/* From that scale up. Windows nest, so once a window stays open, all the coarser ones do too. */
__attribute__((noinline)) static void advance_windows(struct leak_trend *trend, struct leak_trend_scale *scale,
                                                      int64_t window, double value)
{
    const struct leak_trend_scale *const coarsest = trend->scales + LEAK_TREND_SCALES - 1;
    for (;; scale++, window >>= 2) {
        if (scale < coarsest)
            merge_into_coarser(scale);
        close_windows(scale, window, trend->latest);
        open_window(scale, window, value);
        if (scale == coarsest || scale[1].window >= window >> 2)
            return;
    }
}

void leak_trend_add(struct leak_trend *trend, int64_t time, double value, double uncertainty)
{
    struct leak_trend_scale *const finest = trend->scales;
    if (!trend->begun) {
        trend->begun = true;
        trend->began = time;
        for (size_t i = 0; i < LEAK_TREND_SCALES; i++)
            open_window(&trend->scales[i], 0, value);
    }
    const int64_t window = (time - trend->began) / LEAK_TREND_WINDOW;
    if (is_too_fine(finest, window, trend->latest)) {
        merge_into_coarser(finest);
        close_level_pair(finest);
        open_window(finest, window, value);
        if (finest[1].window < window >> 2)
            advance_windows(trend, finest + 1, window >> 2, value);
    } else if (finest->window < window) {
        advance_windows(trend, finest, window, value);
    }
    widen(finest, value, value, uncertainty);
    trend->latest = value;
}

/* Long windows are slow to notice that growth has stopped, so shorter windows that saw it stop overrule them. */
static bool has_just_stopped(const struct leak_trend *trend, size_t coarse)
{
    for (size_t i = 0; i < coarse; i++) {
        const struct leak_trend_scale *fine = &trend->scales[i];
        if (fine->until > 0 && !fine->rising && minimum_at(fine, 0) <= fine->ceiling &&
            (fine->window - fine->until) * window_length(i) < 3 * window_length(coarse))
            return true;
    }
    return false;
}

static double recent_rate(const struct leak_trend *trend, size_t scale)
{
    enum { WINDOWS = LEAK_TREND_RISES / 2 };
    const struct leak_trend_scale *at = &trend->scales[scale];
    return (minimum_at(at, 0) - minimum_at(at, WINDOWS)) * (double)SECOND / (double)(WINDOWS * window_length(scale));
}

bool leak_trend_growth(const struct leak_trend *trend, double least, struct growth *growth)
{
    *growth = (struct growth){0};
    for (size_t i = 0; i < LEAK_TREND_SCALES; i++) {
        const struct leak_trend_scale *scale = &trend->scales[i];
        const int64_t duration = (scale->until - scale->since) * window_length(i);
        if (scale->rising && recent_growth(scale) >= least && duration > growth->duration &&
            !has_just_stopped(trend, i))
            *growth = (struct growth){recent_rate(trend, i), duration, i, recent_growth(scale)};
    }
    return growth->duration > 0;
}

double leak_trend_fall(const struct leak_trend *trend, size_t scale)
{
    const struct leak_trend_scale *at = &trend->scales[scale];
    double highest = 0;
    for (size_t i = 0; i < at->closed && i <= LEAK_TREND_RISES; i++)
        highest = higher(highest, minimum_at(at, i));
    return higher(highest - trend->latest, 0);
}

void climb_add(struct climb *climb, int64_t time, double value, double uncertainty)
{
    if (climb->values == 0 || value + uncertainty < climb->latest || time - climb->rose > LEAK_TREND_WINDOW)
        *climb = (struct climb){.began = time, .rose = time, .first = value, .latest = value, .values = 1};
    if (value > climb->latest) {
        climb->rose = time;
        climb->latest = value;
        climb->values++;
    }
    climb->uncertainty = uncertainty;
}

bool climb_growth(const struct climb *climb, struct growth *growth)
{
    const int64_t duration = climb->rose - climb->began;
    const double rise = climb->latest - climb->first;
    if (climb->values < LEAST_CLIMB_VALUES || duration < LEAST_CLIMB_TIME ||
        rise < higher(LEAST_CLIMB + climb->uncertainty, LEAST_SHARE * climb->latest))
        return false;
    *growth =
        (struct growth){.bytes_per_second = rise * SECOND / (double)duration, .duration = duration, .recent = rise};
    return true;
}
