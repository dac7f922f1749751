/* What the hooks of exec and posix_spawn find out about the program that is about to start, and the environment that it
 * needs. Safe in a child of vfork and in a signal handler. */
#ifndef HOOK_EXEC_TARGET_H
#define HOOK_EXEC_TARGET_H

#include <stdbool.h>
#include <stddef.h>

struct exec_target {
    char *const *environment;
    bool is_foreign;      /* of another libc or architecture, whose loader would fail on libllm */
    bool is_sandboxed;    /* see SECCOMP_VARIABLE */
    bool is_out_of_reach; /* for those or any other reason, it will not be tracked */
};

/* `name` is NULL if the program is known only by a descriptor. With `by_search`, one without a slash is sought in
 * $PATH. */
struct exec_target exec_target_inspect(const char *name, bool by_search, char *const *environment);

/* The bytes that the next function needs, and the environment to pass on, which may lie in those. */
size_t exec_target_room(const struct exec_target *program);
char *const *exec_target_environment(const struct exec_target *program, void *room);

#endif
