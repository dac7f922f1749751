/* One line on standard error that shows how far long work has come. Short work shows nothing, and so does any work
 * where standard error is no terminal. Main thread only, and not while the console has the screen. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

/* As in progress_show("Reading", path, source_progress(source)). Cheap enough to call for every snapshot. */
void progress_show(const char *verb, const char *path, double fraction);

/* A debuginfod_waiter. */
void progress_show_download(const char *module_path, double fraction);

/* Wipes the line. Call it before any other output; message() does. */
void progress_end(void);

#endif
