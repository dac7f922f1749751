/* Stands in front of glibc, and does what the tracker has to expect of bionic: it calls mmap through its PLT, for the
 * heap and for stacks, and its syslog is Android's log, here the file `logcat`. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, STACK_SIZE = 1 << 20 };

int android_get_device_api_level(void)
{
    return 33;
}

int getpagesize(void)
{
    return PAGE;
}

static char *map(size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* Each block has a mapping to itself, which begins with its size. */
struct header {
    _Alignas(16) size_t size;
};

void *malloc(size_t size)
{
    struct header *header = (void *)map(sizeof *header + size);
    header->size = size;
    return header + 1;
}

void free(void *block)
{
    struct header *header = block;
    if (header)
        munmap(header - 1, sizeof *header + header[-1].size);
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

void *realloc(void *block, size_t size)
{
    void *resized = malloc(size);
    const size_t old_size = block ? ((struct header *)block)[-1].size : 0;
    if (block)
        memcpy(resized, block, old_size < size ? old_size : size);
    free(block);
    return resized;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*routine)(void *), void *arg)
{
    pthread_attr_t attributes;
    if (!attr) {
        char *guard =
            mmap(NULL, PAGE + STACK_SIZE + PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        mprotect(guard + PAGE, STACK_SIZE, PROT_READ | PROT_WRITE);
        pthread_attr_init(&attributes);
        pthread_attr_setstack(&attributes, guard + PAGE, STACK_SIZE);
    }
    return ((__typeof__(&pthread_create))dlsym(RTLD_NEXT, "pthread_create"))(thread, attr ? attr : &attributes, routine,
                                                                             arg);
}

void syslog(int priority, const char *format, ...)
{
    const int fd = open("logcat", O_WRONLY | O_CREAT | O_APPEND, 0600);
    va_list rest;
    va_start(rest, format);
    dprintf(fd, "<%d>", priority);
    vdprintf(fd, format, rest);
    va_end(rest);
    close(fd);
}
