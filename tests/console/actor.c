/* A tracked program for the terminal tests. It prints its PID, and answers each line of its input with another:
 *   MIB TAG    allocates that much under the tag, and as an asset of that name, fills it and keeps it
 *   mark NAME  calls llm_mark */
#include <llm/llm.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(void)
{
    static void *volatile kept[1024];
    size_t count = 0;
    static char input[BUFSIZ]; /* or the heap would grow after the PID has been printed */
    setvbuf(stdin, input, _IOFBF, sizeof input);
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%d\n", getpid());
    for (char line[512]; count < sizeof kept / sizeof *kept && fgets(line, sizeof line, stdin); puts("done")) {
        char *name;
        const size_t size = strtoul(line, &name, 10) << 20;
        line[strcspn(line, "\n")] = '\0';
        if (size == 0) {
            llm_mark(line + strlen("mark "));
            continue;
        }
        LLM_SCOPE(llm_tag_register(name + 1, NULL));
        LLM_SCOPE_ASSET(name + 1);
        kept[count++] = memset(malloc(size), 1, size);
        llm_frame();
    }
    return 0;
}
