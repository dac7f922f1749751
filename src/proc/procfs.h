/* The text files of /proc and /sys, read with no stdio and no allocation. Safe on any thread. */
#ifndef PROC_PROCFS_H
#define PROC_PROCFS_H

#include <dirent.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PROCFS_PATH_SIZE = 1024 };

struct procfs_file {
    int fd;
    bool failed;   /* a read failed, or the text ended in mid-line */
    bool skipping; /* the rest of a line that did not fit */
    size_t at, size;
    char text[4096];
};

struct procfs_folder {
    char path[24];
};

struct procfs_folder procfs_folder_of(int32_t pid);

/* The next process in a listing of /proc, or 0. */
int32_t procfs_next_pid(DIR *proc);

/* The PID that the process knows itself by, which differs inside a container. */
int32_t procfs_own_pid(int32_t pid);

/* A descriptor of FOLDER/NAME for reading, or -1 with errno set. */
int procfs_descriptor(const char *folder, const char *name);

/* On failure errno is set, and there is nothing to close. */
bool procfs_open(struct procfs_file *file, const char *folder, const char *name);
void procfs_close(struct procfs_file *file);

/* The next line without its newline, or NULL. A line that is too long is cut. Valid until the next call. */
char *procfs_line(struct procfs_file *file);

/* The next word of a line, which gets its terminator; "" at the end. */
char *procfs_word(char **line);

/* If the line is KEY and a number, gives the number, in bytes if the line says kB. It is at most INT64_MAX. */
bool procfs_match(const char *line, const char *key, int64_t *value);

/* The number after each key, or UNAVAILABLE. The key "" stands for a line that holds a number alone. */
void procfs_numbers(const char *folder, const char *name, const char *const *keys, int64_t *values, size_t count);
int64_t procfs_number(const char *folder, const char *name, const char *key);

/* What a process's or a thread's `stat` says. */
struct procfs_stat {
    bool ending;  /* a zombie, or on its way there: it runs no more of the program's code */
    bool stopped; /* by a signal */
    bool kernel_thread;
    bool forked;   /* and has not called exec since */
    char name[16]; /* any bytes */
    int32_t parent_pid;
    int32_t exit_signal; /* that its parent gets; or 0 */
    int64_t threads;
    uint64_t start_ticks;
    uint64_t heap_start; /* where brk began; 0 if that is not for us to know */
};

bool procfs_read_stat(const char *folder, struct procfs_stat *stat);

#endif
