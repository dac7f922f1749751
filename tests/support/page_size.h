/* Lets a unit test choose the size of a page for the code that it links. For one file of a program. */
#ifndef TESTS_SUPPORT_PAGE_SIZE_H
#define TESTS_SUPPORT_PAGE_SIZE_H

#include <sys/auxv.h>
#include <unistd.h>

/* 0 for the machine's own. */
static int pretended_page_size;

int getpagesize(void)
{
    return pretended_page_size ? pretended_page_size : (int)getauxval(AT_PAGESZ);
}

#endif
