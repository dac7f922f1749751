/* The seccomp filters that the program has installed. A call that one refuses may kill the process, so the tracker runs
 * each of its own calls through a copy of the filters first.
 * Any thread, also in a signal handler. */
#ifndef TRACKER_OS_SECCOMP_H
#define TRACKER_OS_SECCOMP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The kernel's struct sock_filter and struct sock_fprog, for which musl has no header. */
struct bpf_step {
    uint16_t code;
    uint8_t if_true, if_false;
    uint32_t constant;
};

struct bpf_program {
    uint16_t length;
    const struct bpf_step *steps;
};

/* A system call's number, and then its arguments. */
enum { SECCOMP_CALL_WORDS = 7 };

bool seccomp_program_allows(const struct bpf_program *program, const long call[SECCOMP_CALL_WORDS]);

/* Whether every filter does that may bind this thread. */
bool seccomp_allows(const long call[SECCOMP_CALL_WORDS]);

/* Whether they allow what it takes to make a segment, which includes calls that libc makes for the tracker. */
bool seccomp_allows_files(void);

/* The same after an exec, where the tracker cannot ask before the calls that it could do without. */
bool seccomp_allows_next_program(void);

/* Before the program's call, since a filter may bind other threads at once. `program` may be any pointer. Returns the
 * copy, which is in force, or NULL. */
struct seccomp_filter *seccomp_add(const struct bpf_program *program, bool for_all_threads);
void seccomp_set_in_force(struct seccomp_filter *filter, bool in_force);

/* A filter outlasts exec, and the next program's tracker cannot read it. If it might kill that program for making a
 * segment, this variable is 1, and that tracker makes no call at all. */
#define SECCOMP_VARIABLE "LLM_SANDBOXED"

void seccomp_read_environment(void);
void seccomp_refuse_all(void);

/* How many pointers a copy of that environment with the entry takes, and that copy. */
size_t seccomp_environment_size(char *const *environment);
char **seccomp_extend_environment(char **room, char *const *environment);

/* From now on, a filter that another thread installs for itself does not hold this one back. */
void seccomp_note_thread(void);

/* The PID as it was when a filter was last added; 0 in a child that has been forked since. */
int32_t seccomp_last_pid(void);

#endif
