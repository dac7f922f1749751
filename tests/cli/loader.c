/* A tracked program that prints its PID, and then answers each line of steps, such as "mark a load 100 mark b". It
 * takes the steps of one line with no pause, so that no reader can be counted on to look in between. */
#include <llm/llm.h>

#include <fcntl.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MIB = 1 << 20, BLOCK = 64 << 10, TAGS = 500 };

static void *volatile blocks[16384];
static size_t block_count;

static size_t number(const char *word)
{
    return strtoul(word, NULL, 10);
}

static void *filled(void *block, size_t size)
{
    if (!block || block == MAP_FAILED)
        abort();
    return memset(block, 1, size);
}

static void load(const char *mebibytes)
{
    LLM_SCOPE_NAMED("Level");
    for (size_t i = 0; i < number(mebibytes) * MIB / BLOCK; i++)
        blocks[block_count++] = filled(malloc(BLOCK), BLOCK);
}

static void unload(const char *mebibytes)
{
    for (size_t i = 0; i < number(mebibytes) * MIB / BLOCK; i++)
        free(blocks[--block_count]);
    malloc_trim(0);
}

static void map(const char *mebibytes)
{
    const size_t size = number(mebibytes) * MIB;
    filled(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), size);
}

/* Leaves the RSS, in bytes, in a file of that name. */
static void note(const char *name)
{
    char text[128] = "";
    const int statm = open("/proc/self/statm", O_RDONLY), file = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (read(statm, text, sizeof text - 1) <= 0 ||
        dprintf(file, "%zu\n", number(strchr(text, ' ')) * (size_t)getpagesize()) < 0)
        abort();
    close(statm);
    close(file);
}

static void mark(const char *name)
{
    note(name);
    llm_mark(name);
}

/* In frame N the external row Clock has N MiB, and so many of the tags change. */
static void run_frames(size_t count, size_t changes)
{
    static void *volatile held[TAGS];
    static llm_tag tags[TAGS];
    static char clock_blocks[1 << 20];
    static size_t frame, turn;
    for (size_t i = 0; frame == 0 && i < TAGS; i++) {
        char name[16];
        snprintf(name, sizeof name, "Tag%zu", i);
        tags[i] = llm_tag_register(name, NULL);
    }
    for (size_t end = frame + count; frame < end; llm_frame()) {
        for (size_t i = 0; i < changes; i++, turn++) {
            LLM_SCOPE(tags[turn % TAGS]);
            free(held[turn % TAGS]);
            held[turn % TAGS] = malloc(1000 + turn % 997);
        }

        llm_report_alloc(LLM_KIND_EXTERNAL, &clock_blocks[++frame], MIB, llm_tag_register("Clock", NULL));
    }
}

static void calm_frames(const char *count)
{
    run_frames(number(count), TAGS / 10);
}

static void busy_frames(const char *count)
{
    run_frames(number(count), TAGS);
}

static void idle_frames(const char *count)
{
    for (size_t i = 0; i < number(count); i++)
        llm_frame();
}

static const struct {
    const char *verb;
    void (*run)(const char *word);
} steps[] = {{"load", load}, {"unload", unload},      {"map", map},          {"mark", mark},
             {"note", note}, {"frames", calm_frames}, {"busy", busy_frames}, {"idle", idle_frames}};

static void take_steps(char *line)
{
    for (const char *verb, *word; (verb = strtok(line, " \n")) && (word = strtok(NULL, " \n")); line = NULL)
        for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
            if (strcmp(verb, steps[i].verb) == 0)
                steps[i].run(word);
}

/* An argument is a line to take at once. */
int main(int argc, char **argv)
{
    if (argc > 1)
        take_steps(argv[1]);
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%d\n", (int)getpid());
    for (char line[512]; fgets(line, sizeof line, stdin); puts("ok"))
        take_steps(line);
    return 0;
}
