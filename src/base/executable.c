#include "base/executable.h"

#include <link.h>
#include <string.h>

static enum executable_kind kind_of_loader(const char *path, enum executable_kind otherwise)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (strstr(name, "ld-musl") == name)
        return EXECUTABLE_MUSL;
    if (strstr(name, "ld-linux") == name || strcmp(name, "ld.so") == 0)
        return EXECUTABLE_GLIBC;
    return strcmp(name, "linker64") == 0 ? EXECUTABLE_OTHER_LOADER : otherwise;
}

enum executable_kind executable_kind(const char *path, int fd, executable_reader *read_at)
{
    extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));
    ElfW(Ehdr) file;
    if (!read_at(fd, &file, sizeof file, 0) || memcmp(file.e_ident, ELFMAG, SELFMAG) != 0)
        return EXECUTABLE_NOT_ELF;
    if (file.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] || file.e_machine != __ehdr_start.e_machine)
        return EXECUTABLE_FOREIGN;

    ElfW(Phdr) part;
    for (size_t i = 0; i < file.e_phnum && read_at(fd, &part, sizeof part, file.e_phoff + i * sizeof part); i++) {
        if (part.p_type == PT_INTERP) {
            char loader[256] = "";
            read_at(fd, loader, part.p_filesz < sizeof loader ? part.p_filesz : sizeof loader - 1, part.p_offset);
            return kind_of_loader(loader, EXECUTABLE_OTHER_LOADER);
        }
    }
    return kind_of_loader(path, EXECUTABLE_STATIC);
}
