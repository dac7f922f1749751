/* Writing a source out as time passes: CSV in either format, or a recording. The caller owns the waiting.
 * Main thread only. */
#ifndef EXPORT_CAPTURE_H
#define EXPORT_CAPTURE_H

#include "csv/write/ue_csv.h"
#include "source/source.h"

struct recorded_member;
struct recording_writer;

enum capture_format { CAPTURE_UE_CSV, CAPTURE_LONG_CSV, CAPTURE_RECORDING };

struct capture_options {
    enum capture_format format;
    const char *path; /* for CSV a folder, or "-" for standard output in the long format; for a recording, the file */
    int64_t interval; /* 0 for every frame */
    int64_t count;    /* stop after so many snapshots, besides the past in a recording; 0 for no limit */
    bool from_start;  /* the process has sampled its frames from the first, and they are all wanted */

    /* For a recording of a run, in place of `path`: see recorder_open_member. */
    struct recording_writer *writer;
    struct recorded_member *member;

    /* Gets a sentence at the end, if rows or frames were lost. May be NULL. */
    void (*tell)(void *context, const struct error *notice);
    void *context;
};

enum capture_status { CAPTURE_RUNNING, CAPTURE_DONE, CAPTURE_FAILED };

struct capture;

/* Works on its own duplicate of the source. CSV of a live process begins now; a recording, and CSV of anything else,
 * begins with the oldest past snapshot. CSV of TARGET@WHEN is that moment alone. If llmtop runs out of memory, the
 * files are closed before it exits. */
struct capture *capture_start(const struct source *source, const struct capture_options *options, struct error *error);

/* Writes whatever is due, and is cheap when nothing is. DONE follows the last snapshot of a source that has ended, or
 * the count. After DONE or FAILED only capture_finish remains. */
enum capture_status capture_step(struct capture *capture, struct error *error);

/* The clock_now() by which capture_step should be called again. */
int64_t capture_due(const struct capture *capture);

void capture_set_interval(struct capture *capture, int64_t interval);

/* Whether an earlier recording had to make way; `notice` then tells the user where it is. */
bool capture_moved_earlier(const struct capture *capture, struct error *notice);

/* Whether its process had a forked child that could make no segment. */
bool capture_lost_a_child(const struct capture *capture);

/* How much of a file it has converted, from 0 to 1. */
double capture_progress(const struct capture *capture);

/* Records omissions that the caller knows of and the source does not. It first writes a last snapshot, so only
 * capture_finish may follow. The bound for a lost child is kept only if the process had a child. */
bool capture_omit(struct capture *capture, const struct omissions *omissions, struct error *error);

/* Writes a last snapshot if the capture was still running, closes the files, and frees `capture` even on failure. */
bool capture_finish(struct capture *capture, struct error *error);

#endif
