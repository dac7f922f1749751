/* A tracked program that does what its arguments say, such as: actor "hold Audio 1000" "await go" "exit 3".
 * The action "serve" prints the PID and then takes more actions from standard input, answering each. */
#include <llm/llm.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile last_block;

static void act(const char *line);

static void hold(const char *tag, long bytes)
{
    LLM_SCOPE(llm_tag_register(tag, NULL));
    last_block = malloc((size_t)bytes);
    if (!last_block)
        abort();
    memset(last_block, 1, (size_t)bytes);
}

/* Gone again before any reader can see it. */
static void spike(const char *tag, long bytes)
{
    hold(tag, bytes);
    free(last_block);
}

static void map_pages(const char *size, long unused)
{
    (void)unused;
    if (mmap(NULL, strtoul(size, NULL, 10), PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) ==
        MAP_FAILED)
        abort();
}

static void mark(const char *name, long unused)
{
    (void)unused;
    llm_mark(name);
}

static void become(const char *program, long unused)
{
    (void)unused;
    execlp(program, program, (char *)NULL);
    abort();
}

static void hold_asset(const char *name, long bytes)
{
    LLM_SCOPE_ASSET(name);
    hold("Content", bytes);
}

/* STEM0, STEM1 and so on, with a hundredth of a MiB each. */
static void add_tags(const char *stem, long count)
{
    for (long i = 0; i < count; i++) {
        char tag[300];
        snprintf(tag, sizeof tag, "%s%ld", stem, i);
        hold(tag, 10486);
    }
}

/* Each frame adds 1 MiB. */
static void run_frames(const char *tag, long count)
{
    for (long i = 0; i < count; i++) {
        hold(tag, 1 << 20);
        llm_frame();
    }
}

static void announce(const char *path, long unused)
{
    (void)unused;
    FILE *file = fopen(path, "w");
    if (!file || fprintf(file, "%d\n", (int)getpid()) < 0 || fclose(file) != 0)
        abort();
}

/* Gives up after two minutes, so that a failed test leaves no process for ever. */
static void await(const char *path, long unused)
{
    (void)unused;
    for (int tries = 0; access(path, F_OK) != 0; tries++) {
        if (tries == 12000)
            _exit(EXIT_FAILURE);
        usleep(10000);
    }
}

static void print_signal(int number)
{
    const char line[] = {(char)('0' + number / 10), (char)('0' + number % 10), '\n'};
    if (write(STDOUT_FILENO, line, sizeof line) < 0)
        _exit(EXIT_FAILURE);
}

static void catch_signal(const char *number, long unused)
{
    (void)unused;
    signal((int)strtol(number, NULL, 10), print_signal);
}

static void raise_signal(const char *number, long unused)
{
    (void)unused;
    raise((int)strtol(number, NULL, 10));
}

static void leave(const char *status, long unused)
{
    (void)unused;
    exit((int)strtol(status, NULL, 10));
}

static void detach(const char *word, long unused)
{
    (void)word, (void)unused;
    if (daemon(1, 1) != 0)
        abort();
}

/* The child takes the remaining actions, and the parent waits for it. */
static void fork_worker(const char *word, long unused)
{
    (void)word, (void)unused;
    const pid_t worker = fork();
    if (worker != 0)
        exit(worker > 0 && waitpid(worker, NULL, 0) == worker ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void become_user(const char *user, long unused)
{
    (void)unused;
    if (setuid((uid_t)strtol(user, NULL, 10)) != 0)
        abort();
}

static void serve(const char *word, long unused)
{
    (void)word, (void)unused;
    static char input[BUFSIZ]; /* or the heap would grow after the PID has been printed */
    setvbuf(stdin, input, _IOFBF, sizeof input);
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%d\n", (int)getpid());
    for (char line[512]; fgets(line, sizeof line, stdin); puts("ok"))
        act(line);
}

static const struct action {
    const char *verb;
    void (*run)(const char *word, long number);
} actions[] = {
    {"hold", hold},         {"asset", hold_asset}, {"tags", add_tags},      {"frames", run_frames},
    {"announce", announce}, {"await", await},      {"catch", catch_signal}, {"raise", raise_signal},
    {"exit", leave},        {"detach", detach},    {"serve", serve},        {"spike", spike},
    {"mark", mark},         {"exec", become},      {"fork", fork_worker},   {"map", map_pages},
    {"user", become_user},
};

static void act(const char *line)
{
    char verb[16] = "", word[256] = "", number[24] = "";
    sscanf(line, "%15s %255s %23s", verb, word, number);
    for (size_t i = 0; i < sizeof actions / sizeof *actions; i++) {
        if (strcmp(verb, actions[i].verb) == 0) {
            actions[i].run(word, strtol(number, NULL, 10));
            return;
        }
    }
    fprintf(stderr, "actor: unknown action '%s'\n", line);
    exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        act(argv[i]);
    return 0;
}
