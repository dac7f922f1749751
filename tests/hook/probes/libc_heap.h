/* LIBC(malloc) and the like: libc's own allocator, past every hook. */
#ifndef TESTS_HOST_LIBC_HEAP_H
#define TESTS_HOST_LIBC_HEAP_H

#include <dlfcn.h>
#include <malloc.h>

#ifdef __GLIBC__ /* whose dlopen allocates */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);
#define LIBC(function) __libc_##function
#else
#define LIBC(function) ((__typeof__(function) *)dlsym(dlopen("libc.so", RTLD_NOW), #function))
#endif

#endif
