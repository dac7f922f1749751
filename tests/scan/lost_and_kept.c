/* Prints its PID, and answers each line of input. "lose" loses a message, and "keep" adds one to the list `history`.
 * Both come from one wrapper. Its heap, globals and stack hold a secret, which its file does not. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline, used))

struct message {
    struct message *next;
    char body[1000 - sizeof(struct message *)];
};

struct message *history;
char password[64];

APART static void fill_with_secret(char *text, size_t size)
{
    static const volatile char shifted[] = "ivoufs3ivoufs3";
    for (size_t i = 0; i + 1 < size; i++)
        text[i] = (char)(shifted[i % (sizeof shifted - 1)] - 1);
    text[size - 1] = '\0';
}

APART static void *xmalloc(size_t size)
{
    void *block = malloc(size);
    if (!block)
        abort();
    return memset(block, 0, size);
}

APART static void on_error(void)
{
    struct message *message = xmalloc(sizeof *message); /* the leak */
    fill_with_secret(message->body, sizeof message->body);
}

APART static void remember(void)
{
    struct message *message = xmalloc(sizeof *message);
    fill_with_secret(message->body, sizeof message->body);
    message->next = history;
    history = message;
}

/* So that no stale copy of a pointer stays on the stack. */
APART static void wipe_stack(void)
{
    char frames[64 << 10];
    explicit_bzero(frames, sizeof frames);
}

APART static void serve(const char *line)
{
    if (strcmp(line, "lose\n") == 0)
        on_error();
    else if (strcmp(line, "keep\n") == 0)
        remember();
    free(xmalloc(1));
}

int main(void)
{
    char token[64], line[64];
    fill_with_secret(token, sizeof token);
    fill_with_secret(password, sizeof password);
    setlinebuf(stdout);
    printf("%d\n", getpid());
    while (fgets(line, sizeof line, stdin)) {
        serve(line);
        wipe_stack();
        puts("done");
    }
    return strcmp(token, password) != 0;
}
