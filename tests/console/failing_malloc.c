/* Preloaded into llmtop: every allocation fails while the file "no-memory" exists in the working directory. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *realloc(void *ptr, size_t size)
{
    static __typeof__(realloc) *real;
    const int error = errno;
    if (access("no-memory", F_OK) == 0) {
        errno = ENOMEM;
        return NULL;
    }
    errno = error;
    if (!real)
        real = (__typeof__(realloc) *)dlsym(RTLD_NEXT, "realloc");
    return real(ptr, size);
}

void *malloc(size_t size)
{
    return realloc(NULL, size);
}

void *calloc(size_t nmemb, size_t size)
{
    void *block = realloc(NULL, nmemb * size);
    return block ? memset(block, 0, nmemb * size) : NULL;
}
