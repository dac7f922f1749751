/* Estimates of external memory, and presents. It prints its PID, and then waits for its input to end. */
#include <llm/llm.h>
#include <stdio.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline))

static char handles[4];

OWN_FRAME static void make_sky(void)
{
    LLM_PLATFORM_SCOPE_NAMED("Ignored");
    LLM_SCOPE_PAUSE(LLM_KIND_ALL);
    llm_estimate_set(&handles[0], 1000, llm_tag_register("Gpu/Images", NULL));
}

OWN_FRAME static void make_empty(void)
{
    LLM_SCOPE_NAMED("Ignored");
    llm_estimate_set(&handles[1], 0, llm_tag_register("Gpu/Images", NULL));
    llm_estimate_set(&handles[2], 0, llm_tag_register("Gpu/Images", NULL));
}

int main(void)
{
    const llm_tag images = llm_tag_register("Gpu/Images", NULL);
    make_sky();
    make_empty();
    llm_estimate_set(&handles[0], 9000, images);
    llm_estimate_set(&handles[0], 3000, llm_tag_register("Gpu/Images/sky", NULL));
    llm_estimate_set(&handles[1], 500, images);
    llm_estimate_set(&handles[3], 70, images);
    llm_estimate_remove(&handles[3]);
    llm_report_alloc(LLM_KIND_EXTERNAL, &handles[0], 20, llm_tag_register("Measured", NULL));

    llm_present();
    llm_present();
    llm_frame();
    llm_present();

    const pid_t child = fork();
    if (child == 0) {
        llm_estimate_set(&handles[1], 600, images);
        printf("%d %d\n", getppid(), getpid());
        fflush(stdout);
    }
    return getchar() != EOF;
}
