/* The executable and the libraries in an image, and the names of their variables. One thread at a time. */
#ifndef SCAN_READING_MODULES_H
#define SCAN_READING_MODULES_H

#include "base/string_arena.h"
#include "scan/blocks/blocks.h"
#include "scan/progress.h"
#include "symbols/function_ranges.h"
#include "symbols/search.h"

struct listed_module {
    struct address_range range; /* with its .bss */
    uint64_t bias;              /* from the addresses in its file to those in the image */
    struct function_ranges variables;
    bool has_sought_variables, has_full_table, has_asked_server;
};

struct module_list {
    struct listed_module *items; /* in order of address */
    struct stack_table code;     /* has the count, and each item's path and name at the same index */
    size_t capacity, code_capacity;
    struct search_paths search_paths;
    struct symbol_dirs no_dirs;
    struct string_arena *texts;
    struct stage waiting; /* is reported during a download */
};

/* `search_paths` may be NULL. Do not move the result. */
void module_list_find(struct module_list *modules, const struct image *image, const struct search_paths *search_paths,
                      struct stage waiting);
void module_list_free(struct module_list *modules);

/* The index of the first module that ends after the address; it may also start after it. */
size_t module_list_after(const struct module_list *modules, uint64_t address);
bool module_list_at(const struct module_list *modules, uint64_t address, size_t *module);

/* The variable that holds the address, or NULL; valid until the next call. It may have to load or download debug files,
 * so close the image first. */
const struct function_range *module_list_variable(struct module_list *modules, size_t module, uint64_t address);

#endif
