/* The pointers to blocks from outside the heap: from all the memory that the program has written, from its registers
 * and from the kernel, but not from the allocator's memory, the tracker's or a dead part of a stack. On the scan's
 * thread only. */
#ifndef SCAN_READING_ROOTS_H
#define SCAN_READING_ROOTS_H

#include "scan/marking/marking.h"
#include "scan/progress.h"
#include "scan/reading/block_index.h"
#include "scan/reading/words.h"

struct root_pointer {
    uint64_t place; /* where it is, if that is in a module */
    uint32_t root;  /* in a module, it is not known until the roots are named */
    struct edge edge;
};

struct root_pointers {
    struct root_pointer *items; /* those in modules are in order of place */
    size_t count, capacity;
    struct name_map roots; /* by module and name */
};

/* False if cancelled. It also notes which blocks are the TLS of dead threads. */
bool roots_read(struct root_pointers *pointers, struct marking *marking, const struct scan_request *request,
                struct word_reader *reader, const struct block_index *index, const struct module_list *modules,
                struct stage stage);

/* Names the globals, which may have to load debug files, and adds all roots to a graph that has its blocks. */
void roots_add(struct root_pointers *pointers, struct marking *marking, struct module_list *modules);

void root_pointers_free(struct root_pointers *pointers);

#endif
