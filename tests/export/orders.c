/* A program with a known heap. It prints its PID, and then keeps one more order for each line that it reads. */
#include <llm/llm.h>

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum { ORDER_SIZE = 100000, REQUEST_SIZE = 100000, CATALOG_SIZE = 50000000 };

static void *volatile last;

APART static void load_catalog(void)
{
    last = malloc(CATALOG_SIZE);
    free(last);
}

APART static void parse_request(void)
{
    last = malloc(REQUEST_SIZE);
    free(last);
}

APART static void serve_often(void)
{
    for (int i = 0; i < 90; i++)
        parse_request();
}

APART static void serve_seldom(void)
{
    for (int i = 0; i < 10; i++)
        parse_request();
}

APART static void keep_order(void)
{
    LLM_SCOPE(llm_tag_register("Shop/\"Orders\"", NULL));
    last = malloc(ORDER_SIZE);
}

int main(void)
{
    static char input[64], output[64]; /* so that stdio allocates nothing while a test compares */
    setvbuf(stdin, input, _IOLBF, sizeof input);
    setvbuf(stdout, output, _IOLBF, sizeof output);
    load_catalog();
    serve_often();
    serve_seldom();
    for (int i = 0; i < 30; i++)
        keep_order();
    char line[64];
    while (printf("%d\n", getpid()) > 0 && fflush(stdout) == 0 && fgets(line, sizeof line, stdin))
        keep_order();
    return 0;
}
