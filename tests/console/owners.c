/* A tracked program that takes memory in each way that the first screen tells apart. It prints its PID, and answers
 * each line of its input, which is the name of one of its steps or "mark NAME", with another. */
#include <llm/llm.h>

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define STEP __attribute__((noinline)) static void

enum { MIB = 1 << 20 };

static void *volatile kept;

static void fill(void *block, size_t size)
{
    kept = memset(block, 1, size);
}

STEP spike(void)
{
    fill(malloc(64 * MIB), 64 * MIB);
    llm_frame();
    free(kept);
    kept = NULL;
}

STEP load_rock(void)
{
    LLM_SCOPE_ASSET("rock");
    fill(malloc(8 * MIB), 8 * MIB);
}

STEP reserve_table(void)
{
    LLM_SCOPE(llm_tag_register("Table", NULL));
    kept = calloc(200, MIB);
}

STEP probe_for_room(void)
{
    kept = malloc(400 * MIB);
    llm_frame();
    free(kept);
    kept = NULL;
}

STEP free_last(void)
{
    free(kept);
    kept = NULL;
}

STEP tiny_temp(void)
{
    for (int i = 0; i < 20000; i++)
        free(kept = malloc(16));
}

STEP map_terrain(void)
{
    fill(mmap(NULL, 6 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 6 * MIB);
}

STEP map_file(void)
{
    const int file = open("level.pak", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0 || ftruncate(file, 4 * MIB) != 0)
        abort();
    fill(mmap(NULL, 4 * MIB, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0), 4 * MIB);
    close(file);
}

STEP fill_tags(void)
{
    for (int i = 0; i < 24; i++) {
        char name[32];
        snprintf(name, sizeof name, "World/Zone%02d", i);
        LLM_SCOPE(llm_tag_register(name, NULL));
        fill(malloc(MIB), MIB);
    }
}

int main(void)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } steps[] = {{"spike", spike},         {"load_rock", load_rock},           {"reserve_table", reserve_table},
                 {"tiny_temp", tiny_temp}, {"map_terrain", map_terrain},       {"map_file", map_file},
                 {"fill_tags", fill_tags}, {"probe_for_room", probe_for_room}, {"free_last", free_last}};
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%d\n", getpid());
    for (char line[128]; fgets(line, sizeof line, stdin); puts("done")) {
        line[strcspn(line, "\n")] = '\0';
        if (strncmp(line, "mark ", strlen("mark ")) == 0)
            llm_mark(line + strlen("mark "));
        for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
            if (strcmp(line, steps[i].name) == 0)
                steps[i].run();
    }
    return 0;
}
