/* Writes and reads recordings, above all of the story in support/snapshots.h. Any failure fails the test. */
#ifndef TESTS_RECORDING_STORY_H
#define TESTS_RECORDING_STORY_H

#include "recording/write/recorder.h"
#include "source/source.h"
#include "support/snapshots.h"

struct recorder *open_recorder(const char *path);
struct source *open_source(const char *path);

/* `ends`, unless NULL, gets the file's size after each snapshot. */
void record_story(const char *path, size_t ends[STORY_LENGTH]);

/* The next snapshot of the past, or with `last` the present, which must come after all of the past. */
void read_snapshot(struct source *source, struct snapshot *snapshot, bool last);

void assert_same_snapshot(const struct snapshot *got, const struct snapshot *written);
void assert_story_and_close(struct source *source);

#endif
