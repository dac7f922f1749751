/* A fork server. Once its first children have come and gone, the later ones are brief and make no segment. */
#include "../cases/case.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

enum { BLOCKS = 1000, SIZE = 300, WORKERS = 24 };
enum exit_status { NOT_BRIEF = 7, SHOW_PARENT };

static void *blocks[BLOCKS];

/* It neither allocates nor calls a hook that could make the segment. */
static bool has_segment(void)
{
    static char maps[1 << 16];
    char name[32];
    size_t size = 0;
    const int fd = open("/proc/self/maps", O_RDONLY);
    for (long got; (got = syscall(SYS_read, fd, maps + size, sizeof maps - 1 - size)) > 0;)
        size += (size_t)got;
    close(fd);
    maps[size] = '\0';
    snprintf(name, sizeof name, "/%d-", getpid());
    return strstr(maps, name) != NULL;
}

/* Parent: 300,000 bytes in 1,000 blocks, and 1 MiB in one more. */
static void fill_heap(void)
{
    LLM_SCOPE_NAMED("Parent");
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i] = hold(SIZE);
    hold(MIB);
}

static llm_tag child_tag;

static void *spare;

/* Each of these leaves 990 of the parent's small blocks, and 70 bytes in one block under Child. This one's calls are
 * only noted until something else comes. */
static void work_without_resizing(void)
{
    for (size_t i = 0; i < 10; i++)
        free(blocks[i]);
    LLM_SCOPE(child_tag);
    free(hold(5000));
    hold(70);
}

static void work_and_resize(void)
{
    for (size_t i = 0; i < 10; i++)
        free(blocks[i]);
    LLM_SCOPE(child_tag);
    free(hold(5000));
    CHECK(realloc(hold(7), 70));
}

static void resize_where_the_parent_had_a_block(void)
{
    const uintptr_t address = (uintptr_t)spare;
    free(spare);
    LLM_SCOPE(child_tag);
    void *block = hold(2000);
    CHECK((uintptr_t)block == address && realloc(block, 70));
    for (size_t i = 0; i < 10; i++)
        free(blocks[i]);
}

static void (*work)(void) = work_and_resize;

/* Returns in a child that is brief and has done its work. A busy machine may keep any child too long for that. */
static void fork_until_brief(void)
{
    child_tag = llm_tag_register("Child", NULL);
    fill_heap();
    for (int children = 0;; children++) {
        CHECK(children < 5000);
        const pid_t child = fork();
        if (child == 0) {
            work();
            if (!has_segment()) {
                CHECK(children > 0);
                return;
            }
            _exit(NOT_BRIEF);
        }
        int status;
        CHECK(waitpid(child, &status, 0) == child);
        if (WIFEXITED(status) && WEXITSTATUS(status) == SHOW_PARENT)
            probe_wait();
        if (!WIFEXITED(status) || WEXITSTATUS(status) != NOT_BRIEF)
            exit(0);
    }
}

static void waits(void)
{
    fork_until_brief();
}

static void waits_with_a_backlog(void)
{
    work = work_without_resizing;
    fork_until_brief();
}

/* A large block is sampled unless many come quickly, and only one that is not has a fast path. */
static void reuses_an_address(void)
{
    for (int i = 0; i < 100000; i++)
        free(hold(2000));
    spare = hold(2000);
    work = resize_where_the_parent_had_a_block;
    fork_until_brief();
}

/* Past the hooks, so that only what came before can have made the segment. */
static void stand_still(void)
{
    char byte;
    probe_announce();
    syscall(SYS_read, STDIN_FILENO, &byte, 1);
    _exit(0);
}

static void grows_and_is_killed(void)
{
    fork_until_brief();
    probe_announce();
    LLM_SCOPE(child_tag);
    for (int i = 0; i < 100; i++)
        hold(1000);
    raise(SIGKILL);
}

/* The heap as a whole does not grow. */
static void moves_bytes_to_another_tag(void)
{
    fork_until_brief();
    LLM_SCOPE(child_tag);
    for (size_t i = 10; i < BLOCKS; i++) {
        free(blocks[i]);
        hold(SIZE);
    }
    stand_still();
}

static void lives_on(void)
{
    fork_until_brief();
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 150000000}, NULL);
    free(hold(1));
    stand_still();
}

static void *allocate(void *unused)
{
    LLM_SCOPE(child_tag);
    hold(30);
    return unused;
}

static void starts_a_thread(void)
{
    pthread_t thread;
    fork_until_brief();
    CHECK(pthread_create(&thread, NULL, allocate, NULL) == 0 && pthread_join(thread, NULL) == 0);
    stand_still();
}

static void forks_again(void)
{
    fork_until_brief();
    if (fork() != 0)
        _exit(0);
    allocate(NULL);
}

static void forks_with_a_backlog(void)
{
    work = work_without_resizing;
    forks_again();
}

/* As a sandbox does. */
static void gives_up_descriptors(void)
{
    fork_until_brief();
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0);
    allocate(NULL);
    stand_still();
}

/* No fork handler runs. */
static void clones(void)
{
    fork_until_brief();
    if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) != 0)
        _exit(0);
    allocate(NULL);
    free(hold(MIB));
    stand_still();
}

/* With the set Threads on, the name is new to the tracker. */
static void takes_a_name(void)
{
    fork_until_brief();
    CHECK(prctl(PR_SET_NAME, "renamed") == 0);
    dlclose(dlopen(NULL, RTLD_NOW));
    allocate(NULL);
}

static void touches_memory(void)
{
    static char untouched[40 * MIB];
    static char *volatile kept;
    fork_until_brief();
    kept = memset(untouched, 1, sizeof untouched);
    _exit(kept[0] - 1);
}

static void ends(void)
{
    fork_until_brief();
    _exit(SHOW_PARENT);
}

/* Workers that sleep where no hook sees them, with no brief child before. */
static void pool(void)
{
    int ready[2];
    char byte;
    CHECK(pipe(ready) == 0);
    for (int i = 0; i < WORKERS; i++) {
        if (fork() == 0) {
            hold(10);
            CHECK(write(ready[1], "", 1) == 1);
            syscall(SYS_read, STDIN_FILENO, &byte, 1);
            _exit(0);
        }
        CHECK(read(ready[0], &byte, 1) == 1);
    }
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {SCENARIO(waits),
                                                SCENARIO(grows_and_is_killed),
                                                SCENARIO(moves_bytes_to_another_tag),
                                                SCENARIO(lives_on),
                                                SCENARIO(starts_a_thread),
                                                SCENARIO(forks_again),
                                                SCENARIO(waits_with_a_backlog),
                                                SCENARIO(forks_with_a_backlog),
                                                SCENARIO(reuses_an_address),
                                                SCENARIO(gives_up_descriptors),
                                                SCENARIO(clones),
                                                SCENARIO(takes_a_name),
                                                SCENARIO(touches_memory),
                                                SCENARIO(ends),
                                                SCENARIO(pool),
                                                {0}};
    (void)count;
    return probe_main(scenarios, arguments);
}
