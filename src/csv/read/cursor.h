/* A place in a CSV capture, with the figures and peaks up to there. A step costs as much as the rows that it shows,
 * however many the capture has in all. One thread at a time. */
#ifndef CSV_READ_CURSOR_H
#define CSV_READ_CURSOR_H

#include "csv/read/csv_capture.h"

/* All that later moments depend on. */
struct csv_place {
    size_t moment;               /* the next */
    size_t records[GROUP_COUNT]; /* the next of each page */
    int64_t figures[];           /* each node's highest so far, and then the values of the series */
};

struct csv_player;

/* It stands before the first moment. NULL when out of memory. */
struct csv_player *csv_player_new(const struct csv_book *book);
void csv_player_free(struct csv_player *player);

/* There must be a moment left. */
void csv_player_step(struct csv_player *player);

/* Shows the moment of the latest step. Fails only when out of memory. */
bool csv_player_show(struct csv_player *player, struct snapshot *snapshot);

const struct csv_place *csv_player_place(const struct csv_player *player);
size_t csv_place_size(const struct csv_book *book);
void csv_player_jump(struct csv_player *player, const struct csv_place *place);

#endif
