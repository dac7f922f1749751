/* Where segments live and what they are called. Nothing here allocates or is a cancellation point.
 *
 * A segment is PID-BEGAN.llmseg, with BEGAN in hexadecimal, so each program image of a process has its own. It is built
 * under the same name plus WIRE_UNFINISHED_SUFFIX and then renamed. The host holds a shared flock on it for as long as
 * the mapping lasts, which a forked child prolongs until it first allocates.
 *
 * The host removes its file at exit and exec, unless `llmtop run` is there to collect it. A run puts a hexadecimal id
 * in $LLM_RUN and holds an exclusive flock on run-ID.lock. The host sets its state and then tests that lock; the run
 * drops the lock and then sweeps. Either way one of them removes the file. While the lock is held, only the run sets
 * `found_dead` in the segment of one of its processes, once it has read it, and until then nobody removes that file.
 *
 * $LLM_RUN may go on with :UID:FOLDER. A descendant that is not that user keeps its segment in that folder for guests
 * (source/catalog/guests.h), which has a run lock too. */
#ifndef WIRE_FOLDER_H
#define WIRE_FOLDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WIRE_SEGMENT_SUFFIX ".llmseg"
#define WIRE_UNFINISHED_SUFFIX ".new"
#define WIRE_RUN_VARIABLE "LLM_RUN"
#define WIRE_SCAN_VARIABLE "LLM_SCAN_AT_EXIT" /* see enum wire_exit_scan */

/* The newest dead segments are kept, up to this many and this size in all; the very newest whatever its size. Segments
 * whose heap never reached WIRE_SMALL_HEAP have a separate quota, or a script's broken pipes would push out the server
 * that was killed before them. */
enum { WIRE_MAX_DEAD = 16, WIRE_MAX_DEAD_BYTES = 32 << 20, WIRE_SMALL_HEAP = 256 << 10 };

/* A folder's path fits in WIRE_FOLDER_SIZE, and that of any file in it in WIRE_PATH_SIZE. */
enum { WIRE_FOLDER_SIZE = 448, WIRE_PATH_SIZE = 512 };

/* Where any user may make a folder. `tmpdir` is the value of $TMPDIR, or NULL. */
const char *wire_shared_place(const char *tmpdir);

/* The absolute path of this user's folder, from the values of $LLM_DIR and $TMPDIR, which may be NULL. Returns 0 or an
 * errno value. */
int wire_folder_path(char folder[WIRE_FOLDER_SIZE], const char *llm_dir, const char *tmpdir);

/* Creates the folder if it is missing. Returns 0 or an errno value: ELOOP for a link, and EPERM for a folder that
 * belongs to another user or that others may write. */
int wire_folder_prepare(const char *folder);

/* The same, but it creates nothing. */
int wire_folder_check(const char *folder);

/* The cause that such a value stands for, in words. */
const char *wire_folder_problem(int code);

void wire_segment_path(char path[WIRE_PATH_SIZE], const char *folder, int32_t pid, int64_t began);
void wire_run_lock_path(char path[WIRE_PATH_SIZE], const char *folder, uint64_t run);

/* A system call's number and arguments; the result is a negated errno value on failure. The tracker passes
 * os_call_with.
 */
enum { WIRE_CALL_WORDS = 7 };
typedef long wire_system_call(const long call[WIRE_CALL_WORDS]);

/* Whether a run is still there. Safe in a signal handler. */
bool wire_run_holds_lock(const char *lock_path, wire_system_call *call);

#endif
