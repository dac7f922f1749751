#include "tracker/segment/losses.h"

#include "tracker/segment/segment.h"

static _Atomic uint64_t counts[WIRE_LOSS_COUNT];
static _Atomic uint32_t blind_spots;
static atomic_bool published;

void losses_count(enum wire_loss loss)
{
    counts[loss]++;
    if (published && segment_is_mine()) /* a forked child that has yet to allocate publishes them when it does */
        segment.header->losses[loss]++;
}

void losses_add_blind_spot(enum wire_blind_spot spot)
{
    blind_spots |= spot;
    if (published)
        segment.header->blind_spots |= spot;
}

void losses_publish(void)
{
    for (size_t loss = 0; loss < WIRE_LOSS_COUNT; loss++)
        segment.header->losses[loss] = counts[loss];
    segment.header->blind_spots = blind_spots;
    published = true;
}

void losses_clear(void)
{
    published = false;
    for (size_t loss = 0; loss < WIRE_LOSS_COUNT; loss++)
        counts[loss] = 0;
    blind_spots &= ~(uint32_t)(WIRE_BLIND_LATE_START | WIRE_BLIND_OWN_MALLOC | WIRE_BLIND_RECOPIED);
}

/* A child inherits its parent's records and so their gaps, but not what went wrong with the parent's own files. */
void losses_after_fork(void)
{
    published = false;
    counts[WIRE_LOSS_RECORDS] = counts[WIRE_LOSS_CSV_ROWS] = 0;
    counts[WIRE_LOSS_CYCLES] = counts[WIRE_LOSS_CYCLE_ORDER] = counts[WIRE_LOSS_SPANS] = counts[WIRE_LOSS_FRAMES] = 0;
    counts[WIRE_LOSS_DEMANDS] = 0;
    blind_spots &= ~(uint32_t)WIRE_BLIND_RECOPIED;
}
