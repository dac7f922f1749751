#include "graphics/ledger.h"

#include "base/hash.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CHAINS = 256,
    LONGEST_NAME = 200,   /* so that its path is within the limit for a tag */
    MOST_NAME_TAGS = 2048 /* half of the tracker's, since tags last for ever and the program may need its own */
};

static const char *const paths[MEMORY_KIND_COUNT] = {
    [MEMORY_TEXTURES] = "Graphics/Textures",
    [MEMORY_BUFFERS] = "Graphics/Buffers",
    [MEMORY_RENDER_TARGETS] = "Graphics/RenderTargets",
    [MEMORY_DEVICE] = "Graphics/DeviceMemory",
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry *first_chains[FIRST_CHAINS];

static struct {
    struct entry **chains;
    size_t chain_count, entry_count;
    size_t name_tags;
} ledger = {.chains = first_chains, .chain_count = FIRST_CHAINS};

int ledger_lock(void)
{
    return pthread_mutex_lock(&lock);
}

void ledger_unlock(__attribute__((unused)) const int *unused)
{
    pthread_mutex_unlock(&lock);
}

void *ledger_allocate(size_t size)
{
    LLM_SCOPE_PAUSE(LLM_KIND_MALLOC);
    return calloc(1, size);
}

/* The link that points to the key's entry, or the NULL at the end of its chain. */
static struct entry **link_to(struct ledger_key key)
{
    const uint32_t hash = hash_word(key.id + ((uint64_t)hash_word((uintptr_t)key.owner + key.type) << 16));
    struct entry **link = &ledger.chains[hash & (ledger.chain_count - 1)];
    while (*link && ((*link)->key.id != key.id || (*link)->key.owner != key.owner || (*link)->key.type != key.type))
        link = &(*link)->next;
    return link;
}

/* Without memory the chains just get longer. */
static void grow(void)
{
    struct entry **old = ledger.chains, **chains = ledger_allocate(2 * ledger.chain_count * sizeof(struct entry *));
    if (!chains)
        return;
    ledger.chains = chains;
    ledger.chain_count *= 2;
    for (size_t i = 0; i < ledger.chain_count / 2; i++) {
        for (struct entry *entry = old[i], *next; entry; entry = next) {
            next = entry->next;
            entry->next = NULL;
            *link_to(entry->key) = entry;
        }
    }
    if (old != first_chains)
        free((void *)old);
}

void *ledger_find(struct ledger_key key)
{
    return *link_to(key);
}

void *ledger_find_or_add(struct ledger_key key, size_t size)
{
    struct entry **link = link_to(key), *entry = *link;
    if (entry || !(entry = ledger_allocate(size)))
        return entry;
    entry->key = key;
    *link = entry;
    if (++ledger.entry_count > ledger.chain_count)
        grow();
    return entry;
}

/* The paths that have become tags are entries too. Each slash in a name may make one more tag. */
static bool may_be_tag(const char *path, const char *name)
{
    const struct ledger_key key = {.owner = paths, .id = hash_name(path, strlen(path))};
    if (ledger_find(key))
        return true;
    if (ledger.name_tags >= MOST_NAME_TAGS || !ledger_find_or_add(key, sizeof(struct entry)))
        return false;
    for (const char *part = name; part; part = strchr(part + 1, '/'))
        ledger.name_tags++;
    return true;
}

static llm_tag tag_of(const struct entry *entry)
{
    if (entry->name && entry->bytes > 0) {
        char path[sizeof "Graphics/RenderTargets/" + LONGEST_NAME];
        snprintf(path, sizeof path, "%s/%s", paths[entry->kind], entry->name);
        if (may_be_tag(path, entry->name))
            return llm_tag_register(path, NULL);
    }
    return llm_tag_register(paths[entry->kind], NULL);
}

void ledger_set(struct entry *entry, enum memory_kind kind, uint64_t bytes)
{
    if (entry->is_reported && entry->kind == kind && entry->bytes == bytes)
        return;
    entry->is_reported = true;
    entry->kind = kind;
    entry->bytes = bytes;
    llm_estimate_set(entry, bytes, tag_of(entry));
}

void ledger_name(struct entry *entry, const char *name, size_t length)
{
    /* The end of a path tells more than its start. The cut falls between two characters. */
    size_t skipped = length > LONGEST_NAME ? length - LONGEST_NAME : 0;
    while (skipped > 0 && skipped < length && (name[skipped] & 0xc0) == 0x80)
        skipped++;
    free(entry->name);
    entry->name = length > skipped ? ledger_allocate(length - skipped + 1) : NULL;
    if (entry->name)
        memcpy(entry->name, name + skipped, length - skipped);
    if (entry->is_reported)
        llm_estimate_set(entry, entry->bytes, tag_of(entry));
}

static void remove_at(struct entry **link)
{
    struct entry *entry = *link;
    *link = entry->next;
    ledger.entry_count--;
    if (entry->is_reported)
        llm_estimate_remove(entry);
    free(entry->name);
    free(entry);
}

void ledger_remove(void *record)
{
    const struct entry *entry = record;
    struct entry **link = entry ? link_to(entry->key) : NULL;
    if (link && *link)
        remove_at(link);
}

void ledger_remove_owned(const void *owner)
{
    for (size_t i = 0; i < ledger.chain_count; i++) {
        for (struct entry **link = &ledger.chains[i]; *link;) {
            if ((*link)->key.owner == owner)
                remove_at(link);
            else
                link = &(*link)->next;
        }
    }
}
