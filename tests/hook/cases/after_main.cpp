/* Allocation works in atexit handlers, static and ELF destructors, and the last stdio flush after all of them. */
#include "case.h"

#include <string>
#include <vector>

static int steps;
static char *volatile from_main;

static struct global {
    std::vector<std::string> v;
    ~global()
    {
        v.assign(100, std::string(300, 'z'));
        steps++;
    }
} global;

static void nested()
{
    churn(100);
    steps++;
}

static void handler()
{
    churn(100);
    steps++;
    atexit(nested);
}

__attribute__((destructor(101))) static void elf_destructor()
{
    churn(100);
    steps++;
}

/* exit() flushes streams last, after the destructors of every library. */
static ssize_t last_flush(void *, const char *, size_t n)
{
    churn(1000);
    char *p = (char *)realloc(from_main, 1 << 20);
    CHECK(p && !strcmp(p, "from main") && steps == 4);
    free(p);
    CHECK(write(1, "ok\n", 3) == 3);
    return (ssize_t)n;
}

static FILE *open_stream()
{
#ifdef __BIONIC__
    const auto flush = [](void *cookie, const char *bytes, int n) { return (int)last_flush(cookie, bytes, (size_t)n); };
    return fwopen(nullptr, flush);
#else
    return fopencookie(nullptr, "w", {nullptr, last_flush, nullptr, nullptr});
#endif
}

int main()
{
    from_main = strdup("from main");
    global.v.assign(10, std::string(100, 'a'));
    atexit(handler);
    FILE *f = open_stream();
    CHECK(f && fputc('x', f) == 'x');
}
