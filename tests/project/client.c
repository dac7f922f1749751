/* A user's first program, valid as C11 and as C++17. It leaves 3 MiB under Client/Buffers. */
#include <llm/llm.h>
#include <stdio.h>
#include <stdlib.h>

static void *volatile kept;

int main(void)
{
    puts(llm_is_active() ? "on" : "off");
    LLM_SCOPE_NAMED("Client/Buffers");
    kept = malloc((size_t)3 * 1024 * 1024);
    return kept ? EXIT_SUCCESS : EXIT_FAILURE;
}
