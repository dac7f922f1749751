/* For a probe that prints its PID, and then runs the step that each line of its input names. */
#ifndef TESTS_GRAPHICS_STEPS_H
#define TESTS_GRAPHICS_STEPS_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), exit(1)))

struct step {
    const char *name;
    void (*run)(void);
};

#define STEP(name)       \
    {                    \
#name "\n", name \
    }

/* The list ends with a zeroed step. */
static inline int run_steps(const struct step *steps, void (*after_each)(void))
{
    setlinebuf(stdout);
    printf("%d\n", getpid());
    for (char line[64]; fgets(line, sizeof line, stdin); puts("done")) {
        const struct step *step = steps;
        while (step->name && strcmp(step->name, line) != 0)
            step++;
        REQUIRE(step->name);
        step->run();
        after_each();
    }
    return 0;
}

#endif
