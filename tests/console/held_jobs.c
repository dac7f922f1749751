/* Preloaded into llmtop: a new thread waits for as long as the working directory has a file "hold". If the thread that
 * answers keys loads functions or source lines, it leaves a file "slow_keys". */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

struct start {
    void *(*run)(void *);
    void *argument;
};

static void *run_when_released(void *argument)
{
    const struct start start = *(struct start *)argument;
    free(argument);
    while (access("hold", F_OK) == 0)
        usleep(10000);
    return start.run(start.argument);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*routine)(void *), void *arg)
{
    struct start *start = malloc(sizeof *start);
    if (!start)
        abort();
    *start = (struct start){routine, arg};
    return REAL(pthread_create)(thread, attr, run_when_released, start);
}

static void note_load(void)
{
    if (gettid() == getpid())
        close(creat("slow_keys", 0600));
}

void *dwarf_begin_elf(void *elf, int command, void *group)
{
    note_load();
    return REAL(dwarf_begin_elf)(elf, command, group);
}

int dwarf_next_cfi(const void *ident, void *data, bool is_eh_frame, uint64_t offset, void *next, void *entry)
{
    if (offset == 0)
        note_load();
    return REAL(dwarf_next_cfi)(ident, data, is_eh_frame, offset, next, entry);
}
