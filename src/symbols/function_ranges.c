#include "symbols/function_ranges.h"

#include "base/xalloc.h"
#include "symbols/go_functions.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define SIGNAL_FRAME "<signal handler called>"

/* Of several names for one function, the plainest comes last, where a search finds it: strdup after __strdup, and raise
 * after its weak alias gsignal. */
static int compare_ranges(const void *left, const void *right)
{
    const struct function_range *a = left, *b = right;
    if (a->start != b->start || !a->symbol || !b->symbol)
        return (a->start > b->start) - (a->start < b->start);
    const size_t a_marks = strspn(a->symbol, "_"), b_marks = strspn(b->symbol, "_");
    if (a_marks != b_marks)
        return a_marks > b_marks ? -1 : 1;
    if ((a->binding == STB_GLOBAL) != (b->binding == STB_GLOBAL))
        return a->binding == STB_GLOBAL ? 1 : -1;
    return strcmp(b->symbol, a->symbol);
}

static void add(struct function_ranges *ranges, struct function_range range)
{
    XRESERVE(ranges->items, ranges->capacity, ranges->count + 1);
    ranges->items[ranges->count++] = range;
}

static bool replace(struct function_ranges *ranges, struct function_ranges *fresh)
{
    if (fresh->count == 0) {
        function_ranges_free(fresh);
        return false;
    }
    qsort(fresh->items, fresh->count, sizeof *fresh->items, compare_ranges);
    function_ranges_free(ranges);
    *ranges = *fresh;
    return true;
}

static char *copy_strings(const Elf_Data *strings)
{
    return strings && strings->d_buf ? memcpy(xalloc(strings->d_size + 1, 1), strings->d_buf, strings->d_size) : NULL;
}

/* A symbol's size in a table, or 0 if it does not belong there. */
typedef uint64_t measure_symbol(Elf *elf, const GElf_Sym *symbol, const char *name);

static bool read_table(struct function_ranges *ranges, Elf *elf, const char *name, measure_symbol *measure)
{
    GElf_Shdr header;
    GElf_Ehdr file;
    Elf_Data *symbols = elf_getdata(elf_find_section(elf, name, &header), NULL);
    if (!symbols || !gelf_getehdr(elf, &file))
        return false;
    const Elf_Data *strings = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
    struct function_ranges fresh = {.strings = copy_strings(strings)};
    const uint64_t thumb_bit = file.e_machine == EM_ARM;
    GElf_Sym symbol;
    for (int i = 0; fresh.strings && gelf_getsym(symbols, i, &symbol); i++) {
        if (symbol.st_shndx == SHN_UNDEF || symbol.st_name >= strings->d_size || !fresh.strings[symbol.st_name])
            continue;
        const struct function_range range = {.start = symbol.st_value & ~thumb_bit,
                                             .size = measure(elf, &symbol, fresh.strings + symbol.st_name),
                                             .symbol = fresh.strings + symbol.st_name,
                                             .binding = GELF_ST_BIND(symbol.st_info)};
        if (range.size > 0)
            add(&fresh, range);
    }
    return replace(ranges, &fresh);
}

static uint64_t measure_function(Elf *elf, const GElf_Sym *symbol, const char *name)
{
    (void)elf, (void)name;
    const int type = GELF_ST_TYPE(symbol->st_info);
    return type == STT_FUNC || type == STT_GNU_IFUNC ? symbol->st_size : 0;
}

bool function_ranges_read_symbols(struct function_ranges *ranges, Elf *elf, const char *name)
{
    return read_table(ranges, elf, name, measure_function);
}

static uint64_t measure_variable(Elf *elf, const GElf_Sym *symbol, const char *name)
{
    (void)elf, (void)name;
    return GELF_ST_TYPE(symbol->st_info) == STT_OBJECT ? symbol->st_size : 0;
}

bool function_ranges_read_variables(struct function_ranges *ranges, Elf *elf, const char *name)
{
    return read_table(ranges, elf, name, measure_variable);
}

/* ARM's $x is a mark for tools, and nasm's copy.loop a jump's target. The compiler's frame_dummy comes just before the
 * program's own functions, which may have lost their symbols. */
static uint64_t measure_label(Elf *elf, const GElf_Sym *symbol, const char *name)
{
    GElf_Shdr section;
    const int type = GELF_ST_TYPE(symbol->st_info);
    const bool is_entry = type == STT_FUNC || (type == STT_NOTYPE && !strpbrk(name, "$."));
    if (!is_entry || symbol->st_size > 0 || strcmp(name, "frame_dummy") == 0 ||
        !gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) || !(section.sh_flags & SHF_EXECINSTR))
        return 0;
    const uint64_t offset = symbol->st_value - section.sh_addr;
    return offset < section.sh_size ? section.sh_size - offset : 0;
}

bool function_ranges_read_labels(struct function_ranges *ranges, Elf *elf)
{
    return read_table(ranges, elf, ".symtab", measure_label);
}

static void add_go_function(void *context, uint64_t start, uint64_t size, size_t name)
{
    struct function_ranges *ranges = context;
    if (ranges->strings[name])
        add(ranges, (struct function_range){.start = start, .size = size, .symbol = ranges->strings + name});
}

bool function_ranges_read_go(struct function_ranges *ranges, Elf *elf)
{
    Elf_Scn *section = elf_find_section(elf, ".gopclntab", NULL);
    const Elf_Data *table =
        elf_getdata(section ? section : elf_find_section(elf, ".data.rel.ro.gopclntab", NULL), NULL);
    struct function_ranges fresh = {.strings = copy_strings(table)};
    if (fresh.strings)
        go_functions_visit(table->d_buf, table->d_size, add_go_function, &fresh);
    return replace(ranges, &fresh);
}

/* The one encoding that compilers use for all but huge programs. It ends the data of its CIE. */
static bool has_usual_encoding(const Dwarf_CIE *common)
{
    return strchr(common->augmentation, 'R') && common->augmentation_data_size > 0 &&
           common->augmentation_data[common->augmentation_data_size - 1] == (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
}

/* A CIE, which many functions in a row share. */
struct common_entry {
    Dwarf_Off at;
    bool is_usual, is_signal;
};

static struct common_entry read_common_entry(const unsigned char *ident, Elf_Data *data, Dwarf_Off at)
{
    Dwarf_CFI_Entry entry;
    Dwarf_Off next;
    if (dwarf_next_cfi(ident, data, true, at, &next, &entry) != 0 || !dwarf_cfi_cie_p(&entry))
        return (struct common_entry){.at = at};
    return (struct common_entry){at, has_usual_encoding(&entry.cie), strchr(entry.cie.augmentation, 'S') != NULL};
}

bool function_ranges_read_unwind(struct function_ranges *ranges, Elf *elf)
{
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(elf_find_section(elf, ".eh_frame", &header), NULL);
    const unsigned char *ident = (const unsigned char *)elf_getident(elf, NULL);
    struct function_ranges fresh = {0};
    Dwarf_CFI_Entry entry;
    struct common_entry common = {.at = (Dwarf_Off)-1};
    for (Dwarf_Off at = 0; data && dwarf_next_cfi(ident, data, true, at, &at, &entry) == 0;) {
        int32_t fields[2]; /* the start, from this very field, and the size */
        if (dwarf_cfi_cie_p(&entry) || entry.fde.end - entry.fde.start < (ptrdiff_t)sizeof fields ||
            entry.fde.CIE_pointer >= data->d_size)
            continue;
        if (entry.fde.CIE_pointer != common.at)
            common = read_common_entry(ident, data, entry.fde.CIE_pointer);
        if (!common.is_usual)
            continue;
        memcpy(fields, entry.fde.start, sizeof fields);
        const uint64_t field = header.sh_addr + (uint64_t)(entry.fde.start - (const uint8_t *)data->d_buf);
        add(&fresh, (struct function_range){.start = field + (uint64_t)fields[0],
                                            .size = (uint32_t)fields[1],
                                            .symbol = common.is_signal ? SIGNAL_FRAME : NULL});
    }
    return replace(ranges, &fresh);
}

const struct function_range *function_ranges_before(const struct function_ranges *ranges, uint64_t address)
{
    size_t low = 0, high = ranges ? ranges->count : 0;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? &ranges->items[low - 1] : NULL;
}

const struct function_range *function_ranges_find(const struct function_ranges *ranges, uint64_t address)
{
    const struct function_range *before = function_ranges_before(ranges, address);
    return before && address - before->start < before->size ? before : NULL;
}

static int compare_symbols(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void sort_symbols_once(struct function_ranges *ranges)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!ranges->symbols) {
        ranges->symbols = xalloc(ranges->count, sizeof *ranges->symbols);
        for (size_t i = 0; i < ranges->count; i++)
            ranges->symbols[i] = ranges->items[i].symbol;
        qsort(ranges->symbols, ranges->count, sizeof *ranges->symbols, compare_symbols);
    }
    pthread_mutex_unlock(&lock);
}

const char *const *function_ranges_with_prefix(struct function_ranges *ranges, const char *prefix, size_t length,
                                               size_t *count)
{
    *count = 0;
    if (!ranges)
        return NULL;
    sort_symbols_once(ranges);
    size_t low = 0, high = ranges->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (strncmp(ranges->symbols[middle], prefix, length) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    while (low + *count < ranges->count && strncmp(ranges->symbols[low + *count], prefix, length) == 0)
        ++*count;
    return ranges->symbols + low;
}

void function_ranges_free(struct function_ranges *ranges)
{
    free(ranges->items);
    free(ranges->strings);
    free(ranges->symbols);
    *ranges = (struct function_ranges){0};
}
