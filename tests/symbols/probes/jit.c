/* A JIT compiler in small. It prints its PID and, for each line of its input, makes a function that allocates 70,000
 * bytes, calls it, and prints where that lies, as a perf map would. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Calls its second argument with its first, from a frame with a frame pointer. */
#if defined(__x86_64__)
static const unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd6, 0x5d, 0xc3};
#else
static const unsigned code[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0020, 0xa8c17bfd, 0xd65f03c0};
#endif

typedef void *generated(size_t size, void *(*allocate)(size_t size));

static void *volatile kept;

__attribute__((noinline)) static void run_script(void)
{
    char *page = mmap(NULL, sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        abort();
    memcpy(page, code, sizeof code);
    __builtin___clear_cache(page, page + sizeof code);
    kept = ((generated *)page)(70000, malloc);
    printf("%lx %zx\n", (unsigned long)page, sizeof code);
}

int main(void)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%d\n", getpid());
    for (char line[64]; fgets(line, sizeof line, stdin);)
        run_script();
    return 0;
}
