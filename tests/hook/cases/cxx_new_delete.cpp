/* Aligned, sized and nothrow new and delete work, and a failed new runs the new_handler and then throws. */
#include "case.h"

#include <initializer_list>
#include <new>
#include <stdint.h>

struct alignas(256) wide {
    char c[300];
    ~wide()
    {
        c[0] = 0;
    }
};
struct refused : std::bad_alloc {
};
static int handled;

int main()
{
    void *volatile p;
    volatile size_t impossible = SIZE_MAX / 4;
    for (size_t n : {0, 1, 24, 4096, 300000}) {
        p = operator new(n);
        CHECK(p);
        operator delete(p, n);
        p = operator new[](n);
        CHECK(p);
        operator delete[](p, n);
        p = operator new(n, std::nothrow);
        CHECK(p);
        operator delete(p, std::nothrow);
        for (size_t a : {8, 64, 4096, 65536}) {
            std::align_val_t al{a};
            p = operator new(n, al);
            CHECK(p && (uintptr_t)p % a == 0);
            operator delete(p, n, al);
            p = operator new[](n, al, std::nothrow);
            CHECK(p && (uintptr_t)p % a == 0);
            operator delete[](p, al);
        }
    }
    wide *volatile w = new wide[7];
    CHECK((uintptr_t)w % 256 == 0);
    delete[] w;

    p = operator new(impossible, std::nothrow);
    CHECK(!p);
    std::set_new_handler([] {
        if (++handled == 3)
            std::set_new_handler(nullptr);
    });
    try {
        p = operator new(impossible);
        CHECK(false);
    } catch (const std::bad_alloc &) {
    }
    CHECK(handled == 3);
    std::set_new_handler([] { throw refused(); });
    try {
        p = operator new (impossible, std::align_val_t{64});
        CHECK(false);
    } catch (const refused &) {
    }
    p = operator new[](impossible, std::nothrow);
    CHECK(!p);
    return pass();
}
