/* The objects that a program has made through OpenGL or Vulkan, with their debug names and estimated sizes. It keeps
 * the tracker's rows under External/Graphics up to date. Any thread; all but the lock's own functions need the lock. */
#ifndef GRAPHICS_LEDGER_H
#define GRAPHICS_LEDGER_H

#include <llm/llm.h>

enum memory_kind { MEMORY_TEXTURES, MEMORY_BUFFERS, MEMORY_RENDER_TARGETS, MEMORY_DEVICE, MEMORY_KIND_COUNT };

struct ledger_key {
    const void *owner; /* the share group or device in which the id is unique */
    uint32_t type;     /* in the API's own terms */
    uint64_t id;
};

/* The first member of each type's own record. Only the ledger changes it. */
struct entry {
    struct ledger_key key;
    struct entry *next;
    char *name; /* or NULL */
    uint64_t bytes;
    enum memory_kind kind;
    bool is_reported;
};

int ledger_lock(void);
void ledger_unlock(const int *unused);

/* Holds the lock until the end of the block. Call no driver meanwhile, since it may call the program back. */
#define LEDGER_LOCKED() __attribute__((cleanup(ledger_unlock), unused)) const int ledger_held = ledger_lock()

/* Zeroed memory that is not counted as the program's, or NULL. It needs no lock, and goes back through free(). */
void *ledger_allocate(size_t size);

/* These give a record, or NULL. A new one is zeroed. All records of a type have one size. */
void *ledger_find(struct ledger_key key);
void *ledger_find_or_add(struct ledger_key key, size_t size);

/* The first call for an entry charges it to the program's calling code for good, even with 0 bytes. */
void ledger_set(struct entry *entry, enum memory_kind kind, uint64_t bytes);

/* A length of 0 takes the name away. */
void ledger_name(struct entry *entry, const char *name, size_t length);

/* `record` may be NULL. */
void ledger_remove(void *record);

/* It visits every entry, and so is for a whole share group or device. */
void ledger_remove_owned(const void *owner);

#endif
