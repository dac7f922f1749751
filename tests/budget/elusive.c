/* Has 64 MiB resident in a way that the tracker cannot see to the end. The first argument names the way. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIZE = 64 << 20 };

static void *volatile kept;

static void *map(void)
{
    return mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* The run, which is our parent, is stopped meanwhile. A parent that ignores SIGCHLD gets no peak from the kernel. */
static void lose_killed_child(const char *owner)
{
    signal(SIGCHLD, SIG_IGN);
    kill(getppid(), SIGSTOP);
    if (fork() == 0) {
        kept = strcmp(owner, "heap") == 0 ? malloc(SIZE) : map();
        memset(kept, 1, SIZE);
        raise(SIGKILL);
    }
    wait(NULL);
    kill(getppid(), SIGCONT);
}

static void touch_in_child(const char *owner)
{
    kept = strcmp(owner, "heap") == 0 ? malloc(SIZE) : map();
    if (fork() == 0) {
        memset(kept, 1, SIZE);
        _exit(0);
    }
    wait(NULL);
}

static void start_behind_peak(char **words)
{
    kept = memset(map(), 1, SIZE);
    munmap(kept, SIZE);
    if (fork() == 0)
        _exit(execve(words[0], words, (char *[]){NULL}));
    wait(NULL);
}

int main(int argc, char **argv)
{
    kept = malloc(1);
    if (argc < 3)
        return 2;
    if (strcmp(argv[1], "killed") == 0)
        lose_killed_child(argv[2]);
    else if (strcmp(argv[1], "touch") == 0)
        touch_in_child(argv[2]);
    else
        start_behind_peak(argv + 2);
    return 0;
}
