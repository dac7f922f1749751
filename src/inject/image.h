/* Another process's memory and threads as they were at one instant.
 *
 * Freezing stops the process just long enough to have it make a copy-on-write child, which is then read in its place.
 * Where a copy is not safe, the process stays stopped until the image is closed. Whenever llmtop dies, the process goes
 * on. Any thread may read it. */
#ifndef INJECT_IMAGE_H
#define INJECT_IMAGE_H

#include "base/error.h"
#include "proc/procfs.h"
#include "proc/smaps.h"
#include "proc/user_data.h"

/* For a process that cannot be looked into from outside. */
#define RUN_REMEDY "start it with 'llmtop run -- PROGRAM'"

enum { IMAGE_MAX_REGISTERS = 320 };

struct image_thread {
    int32_t id;
    char name[16]; /* any bytes; filled in once the image is frozen */
    uint64_t pc, sp, thread_pointer;
    uint64_t link;         /* the return address of a function that has no frame: a register, or the word at sp */
    bool is_in_kernel;     /* in a system call of any kind, across which no function keeps a vector */
    int64_t system_call;   /* that it was waiting in, or -1 */
    uint64_t arguments[2]; /* that call's first */

    /* Every word of its general and vector registers. The latter are filled in once the image is frozen. */
    uint64_t registers[IMAGE_MAX_REGISTERS];
    size_t register_count;
};

struct image {
    int32_t pid;
    struct procfs_folder proc; /* of whichever process is read: its pagemap tells which pages exist */
    int memory;                /* that process's `mem` */
    struct smaps smaps;        /* as of opening, and then as of freezing */

    struct image_thread *threads; /* none until it is frozen */
    size_t thread_count;
    struct user_data user_data;
    int64_t frozen_at;       /* by clock_wall() */
    const char *why_no_copy; /* NULL, or the reason why the process itself stands still */

    struct image_state *state;
};

/* Tells when the memory can be trusted. Both are asked by the tracer (tracer.h) while the process stands still, so they
 * must be quick. A thread that is not settled runs on a little, while the others wait. */
struct image_rules {
    bool (*thread_is_settled)(const struct image *image, const struct image_thread *thread, void *context);
    bool (*is_settled)(const struct image *image, void *context); /* asked once every thread is */
    void *context;
};

/* It stops nothing. Until it is frozen, it reads the running process. */
struct image *image_open(int32_t pid, struct error *error);

/* `may_copy` is false for a process that is waiting anyway. */
bool image_freeze(struct image *image, const struct image_rules *rules, bool may_copy, struct error *error);

/* Returns how many bytes it could read. Reading a page of a shared mapping or a device may bring it into being. */
size_t image_read(const struct image *image, uint64_t address, void *buffer, size_t size);

/* Fails once the address space that it reads is gone, by an exit or an exec. */
bool image_check(const struct image *image, struct error *error);

/* Whether that memory was saved while the process stood still, since no child inherits it. `proc` lacks its pages. */
bool image_has_saved(const struct image *image, uint64_t address);

/* Ends the reading, and tells whether all of it since freezing was of that one instant. Closing does the former too. */
bool image_thaw(struct image *image, struct error *error);

/* Returns the longest time for which the process stood still. */
int64_t image_close(struct image *image);

#endif
