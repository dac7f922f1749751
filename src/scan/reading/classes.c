#include "scan/reading/classes.h"

#include "base/hash.h"
#include "base/xalloc.h"
#include "scan/reading/words.h"
#include "symbols/short_name.h"

#include <stdlib.h>
#include <string.h>

/* By the Itanium ABI, the two words before a vtable are the distance to the whole object and its type_info. A type_info
 * is an object too, and its second word is its name. */
enum { WORD = sizeof(uint64_t), LONGEST_TYPE_NAME = 4096, LARGEST_OFFSET = 1 << 24 };

static bool begins_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static const struct vma *module_vma_at(const struct image *image, uint64_t address)
{
    const struct vma *vma = smaps_find(&image->smaps, address);
    return vma && vma->kind == VMA_IMAGE && vma->inode != 0 && (vma->flags & VMA_READ) ? vma : NULL;
}

static uint64_t module_word_at(const struct image *image, uint64_t address)
{
    return module_vma_at(image, address) ? word_at(image, address) : 0;
}

/* For the caller to free, or NULL. */
static char *read_type_name(const struct image *image, uint64_t type_info)
{
    static const char mangled[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$.";
    const uint64_t address = module_word_at(image, type_info + WORD);
    const struct vma *vma = module_vma_at(image, address);
    if (!vma || (vma->flags & VMA_WRITE))
        return NULL;
    char text[LONGEST_TYPE_NAME + 1];
    const size_t size = image_read(image, address, text,
                                   vma->end - address < LONGEST_TYPE_NAME ? vma->end - address : LONGEST_TYPE_NAME);
    text[size] = '\0';
    const char *name = text + (*text == '*'); /* GCC's mark for a type that is local to its file */
    const char *end = name + strspn(name, mangled);
    return end > name && !*end && end < text + size ? xcopy_text(name) : NULL;
}

static bool is_type_info_of_class(const struct image *image, uint64_t type_info)
{
    char *kind = read_type_name(image, module_word_at(image, module_word_at(image, type_info) - WORD));
    const bool is_class = kind && begins_with(kind, "N10__cxxabiv1") && strstr(kind, "_class_type_infoE");
    free(kind);
    return is_class;
}

static struct vtable read_vtable(const struct image *image, uint64_t address)
{
    const struct vtable none = {.address = address, .offset = -1};
    int64_t head[2];
    if (!module_vma_at(image, address - sizeof head) ||
        image_read(image, address - sizeof head, head, sizeof head) != sizeof head || head[0] > 0 ||
        head[0] < -LARGEST_OFFSET)
        return none;
    struct vtable vtable = {.address = address, .offset = -head[0]};
    const uint64_t type_info = (uint64_t)head[1];
    if (type_info == 0)
        return vtable;
    vtable.type_name = is_type_info_of_class(image, type_info) ? read_type_name(image, type_info) : NULL;
    return vtable.type_name ? vtable : none;
}

static uint32_t index_of(struct classes *classes, const struct image *image, uint64_t address)
{
    const uint32_t hash = hash_word(address);
    uint32_t index;
    for (size_t step = 0; id_index_next(&classes->by_address, hash, &step, &index);)
        if (classes->vtables[index].address == address)
            return index;
    XRESERVE(classes->vtables, classes->vtable_capacity, classes->vtable_count + 1);
    index = (uint32_t)classes->vtable_count++;
    classes->vtables[index] = read_vtable(image, address);
    id_index_add(&classes->by_address, hash, index);
    return index;
}

static bool is_in_a_module(struct classes *classes, uint64_t address)
{
    const struct module_list *modules = classes->modules;
    const size_t count = modules->code.module_count;
    if (count == 0 || address < modules->items[0].range.start || address >= modules->items[count - 1].range.end ||
        (address >= classes->gap.start && address < classes->gap.end))
        return false;
    size_t next;
    if (module_list_at(modules, address, &next))
        return true;
    classes->gap = (struct address_range){modules->items[next - 1].range.end, modules->items[next].range.start};
    return false;
}

uint32_t classes_find_vtable(struct classes *classes, const struct image *image, uint64_t word, uint64_t offset)
{
    if (word % WORD != 0 || !is_in_a_module(classes, word))
        return 0;
    const uint32_t index = index_of(classes, image, word);
    return classes->vtables[index].offset == (int64_t)offset ? index + 1 : 0;
}

static const char *mangled_name(struct classes *classes, const struct vtable *vtable)
{
    size_t module;
    if (vtable->type_name || !module_list_at(classes->modules, vtable->address - WORD, &module))
        return vtable->type_name;
    const struct function_range *variable = module_list_variable(classes->modules, module, vtable->address - WORD);
    return variable && begins_with(variable->symbol, "_ZTV") ? variable->symbol + strlen("_ZTV") : NULL;
}

/* make_shared puts an object inside its control block, whose class has the object's as its first argument. */
static char *shared_object_in(char *name)
{
    static const char *const control_blocks[] = {"std::_Sp_counted_ptr_inplace<", "std::__1::__shared_ptr_emplace<"};
    for (size_t i = 0; i < COUNT_OF(control_blocks); i++) {
        if (!begins_with(name, control_blocks[i]))
            continue;
        char *object = name + strlen(control_blocks[i]), *end = object;
        for (int depth = 0; *end && (depth > 0 || *end != ','); end++)
            depth += (*end == '<') - (*end == '>');
        if (*end) {
            *end = '\0';
            return object;
        }
    }
    return NULL;
}

/* A class is mangled as a variable of that name would be. */
static uint32_t number_class(struct classes *classes, const char *mangled)
{
    char whole[SHORT_NAME_SIZE], brief[SHORT_NAME_SIZE];
    char *symbol = xformat("_Z%s", mangled);
    short_name_whole(whole, symbol);
    short_name(brief, symbol);
    free(symbol);
    const char *object = shared_object_in(whole);
    size_t number;
    name_map_number(&classes->names, object ? object : brief, &number);
    return (uint32_t)number + 1;
}

void classes_name(struct classes *classes)
{
    for (struct vtable *vtable = classes->vtables; vtable < classes->vtables + classes->vtable_count; vtable++) {
        const char *mangled = vtable->offset == 0 ? mangled_name(classes, vtable) : NULL;
        vtable->class = mangled ? number_class(classes, mangled) : 0;
    }
}

void classes_free(struct classes *classes)
{
    for (size_t i = 0; i < classes->vtable_count; i++)
        free(classes->vtables[i].type_name);
    free(classes->vtables);
    id_index_free(&classes->by_address);
    name_map_free(&classes->names);
}
