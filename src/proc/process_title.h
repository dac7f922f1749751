/* What a process calls itself at present, as ps shows it. Servers rewrite it to tell their workers apart. Safe on any
 * thread. */
#ifndef PROC_PROCESS_TITLE_H
#define PROC_PROCESS_TITLE_H

#include <stdint.h>

enum { PROCESS_TITLE_SIZE = 128 };

/* Gives its command line as safe text, without the program's folder. One that has ended leaves `title` as it is. */
void process_title_read(int32_t pid, char title[PROCESS_TITLE_SIZE]);

#endif
