/* A program without tags, whose arguments say which of its functions take how many MiB, as in "spike 40 keep 2". */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MIB = 1 << 20 };

static void *volatile block;
static size_t mapped;

static void touch(size_t size)
{
    if (!block || block == MAP_FAILED)
        abort();
    memset(block, 1, size);
}

static void keep(size_t mebibytes)
{
    block = malloc(mebibytes * MIB);
    touch(mebibytes * MIB);
}

static void spike(size_t mebibytes)
{
    block = malloc(mebibytes * MIB);
    touch(mebibytes * MIB);
    free(block);
}

static void leave_untouched(size_t mebibytes)
{
    block = malloc(mebibytes * MIB);
    touch(1);
}

static void churn(size_t calls)
{
    for (size_t i = 0; i < calls; i++) {
        block = malloc(16);
        free(block);
    }
}

static void map_arena(size_t mebibytes)
{
    mapped = mebibytes * MIB;
    block = mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    touch(mapped);
}

static void unmap_arena(size_t unused)
{
    (void)unused;
    munmap(block, mapped);
}

/* Prints the PID, and waits for a line or the end of the input. */
static void await_line(size_t unused)
{
    (void)unused;
    dprintf(STDOUT_FILENO, "%d\n", (int)getpid());
    for (char byte = 0; byte != '\n' && read(STDIN_FILENO, &byte, 1) == 1;)
        continue;
}

static void a_function_whose_name_is_far_too_long_to_fit_on_one_line_of_a_terminal_with_its_size(size_t mebibytes)
{
    block = calloc(mebibytes, MIB);
    touch(mebibytes * MIB);
}

static const struct {
    const char *verb;
    void (*run)(size_t number);
} steps[] = {{"keep", keep},
             {"spike", spike},
             {"untouched", leave_untouched},
             {"churn", churn},
             {"map", map_arena},
             {"unmap", unmap_arena},
             {"await", await_line},
             {"long", a_function_whose_name_is_far_too_long_to_fit_on_one_line_of_a_terminal_with_its_size}};

int main(int argc, char **argv)
{
    for (int at = 1; at + 1 < argc; at += 2)
        for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
            if (strcmp(argv[at], steps[i].verb) == 0)
                steps[i].run(strtoul(argv[at + 1], NULL, 10));
    return 0;
}
