/* Tells a C++ object's class by the pointer to its vtable. A name comes only from a module's read-only memory, through
 * type information that the C++ runtime vouches for, or else from the vtable's symbol. One thread at a time. */
#ifndef SCAN_READING_CLASSES_H
#define SCAN_READING_CLASSES_H

#include "base/name_map.h"
#include "scan/reading/modules.h"

struct vtable {
    uint64_t address;
    int64_t offset;  /* of its pointer in the whole object; -1 if this is no vtable after all */
    char *type_name; /* mangled; NULL without RTTI */
    uint32_t class;  /* from 1, once they are named; or 0 */
};

struct classes {
    struct module_list *modules;
    struct vtable *vtables;
    size_t vtable_count, vtable_capacity;
    struct id_index by_address;
    struct address_range gap; /* between two modules, where the last word pointed that was in none */
    struct name_map names;    /* class 1 is the first */
};

/* 1 plus the index of the vtable, if the word may point to one for that offset in an object; else 0. */
uint32_t classes_find_vtable(struct classes *classes, const struct image *image, uint64_t word, uint64_t offset);

/* Gives the vtables their classes. It may have to load debug files, so close the image first. */
void classes_name(struct classes *classes);
void classes_free(struct classes *classes);

#endif
