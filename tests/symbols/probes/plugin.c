/* A plug-in, which the tests build in several ways. HIDDEN is the name of its static function. */
#include <stdlib.h>

#ifndef HIDDEN
#define HIDDEN fill_cache
#endif

static void *volatile kept;

void plugin_entry(void);
void plugin_before(void);

/* 1,000 bytes. Once the file is stripped, this is the symbol before the static function. */
__attribute__((noinline)) void plugin_before(void)
{
    kept = malloc(1000);
}

/* 70,000 bytes, from two sites. */
__attribute__((noinline)) static void HIDDEN(void)
{
    kept = malloc(30000);
    kept = malloc(40000);
}

void plugin_entry(void)
{
    plugin_before();
    HIDDEN();
}
