/* CSV files in Unreal Engine's layout: one each for Default, Platform, every tag set that is on, and any gaps.
 * The tracker's -LLMCSV thread uses it too, so it needs libc alone, takes memory from base/mem.h, opens no stdio stream
 * and keeps no descriptor between calls. One thread at a time. */
#ifndef CSV_WRITE_UE_CSV_H
#define CSV_WRITE_UE_CSV_H

#include "base/error.h"
#include "snapshot/snapshot.h"

#define CSV_DEFAULT_FOLDER "Saved/Profiling/LLM"
#define CSV_DEFAULT_INTERVAL INT64_C(5000000000)

struct ue_csv;

/* Creates the folder, and holds on to its absolute path. Files appear with the first row. */
struct ue_csv *ue_csv_open(const char *folder, struct error *error);

/* Adds a row to each file. After a failure the files end with their last whole row. */
bool ue_csv_write(struct ue_csv *csv, const struct snapshot *snapshot, struct error *error);

/* Adds the omissions to the file of gaps, once there is a row. */
bool ue_csv_omit(struct ue_csv *csv, const struct omissions *omissions, struct error *error);

/* Only its position dates a row, so each missed snapshot gets a row of empty cells. After a gap too long for that, the
 * next row starts new files, whose names date it. */
bool ue_csv_skip(struct ue_csv *csv, int64_t count, struct error *error);

/* Of so many rows that are due at once, how many are too late to be given the present values. */
int64_t ue_csv_missed(int64_t due, int64_t interval);

/* Makes every row as long as its header, and frees `csv` even when that fails. */
bool ue_csv_close(struct ue_csv *csv, struct error *error);

#endif
