/* When a program replaces only plain new and delete, the array, sized and nothrow forms still end up in its
 * replacements. */
#include "case.h"

#include <new>

static volatile int news, deletes;

/* The pointers handed out are not malloc's own, so a delete that skips this pair is fatal. */
__attribute__((noinline)) void *operator new(size_t n)
{
    char *p = (char *)malloc(n + 32);
    if (!p)
        throw std::bad_alloc();
    memcpy(p, "mine", sizeof "mine");
    news++;
    return p + 32;
}

__attribute__((noinline)) void operator delete(void *p) noexcept
{
    if (!p)
        return;
    CHECK(!memcmp((char *)p - 32, "mine", 4));
    deletes++;
    free((char *)p - 32);
}

int main()
{
    int n0 = news, d0 = deletes;
    void *volatile p = operator new[](100);
    CHECK(news == n0 + 1);
    operator delete[](p);
    p = operator new(100, std::nothrow);
    CHECK(news == n0 + 2);
    operator delete(p, std::nothrow);
    p = operator new(100);
    operator delete(p, (size_t)100);
    CHECK(news == n0 + 3 && deletes == d0 + 3);
    return pass();
}
