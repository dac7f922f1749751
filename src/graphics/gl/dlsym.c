/* The one function of libc that this library replaces, for the two names by which libglvnd enters a vendor. Any thread.
 *
 * libglvnd's own variables could name a forwarding vendor too. But that vendor would have to repeat libglvnd's choice
 * of the real one, scripts such as prime-run overwrite those variables, and a descendant that could not load it would
 * be left with another driver or none. */
#include "graphics/gl/vendor.h"

#include <dlfcn.h>

typedef void *dlsym_function(void *handle, const char *name);

/* What dlsym finds depends on its caller's return address. So it must be reached by a jump, which C cannot promise. */
#if defined(__x86_64__)
#define DLSYM_VERSION "GLIBC_2.2.5"
#define CHOOSE_AND_JUMP                                                                             \
    "endbr64; push %rdi; .cfi_adjust_cfa_offset 8; push %rsi; .cfi_adjust_cfa_offset 8\n"           \
    "push %rax; .cfi_adjust_cfa_offset 8; call choose_dlsym; pop %rsi; .cfi_adjust_cfa_offset -8\n" \
    "pop %rsi; .cfi_adjust_cfa_offset -8; pop %rdi; .cfi_adjust_cfa_offset -8; jmp *%rax\n"
#elif defined(__aarch64__)
#define DLSYM_VERSION "GLIBC_2.17"
#define CHOOSE_AND_JUMP                                                                                       \
    "hint #34; stp x29, x30, [sp, #-32]!; .cfi_def_cfa_offset 32; .cfi_offset 29, -32; .cfi_offset 30, -24\n" \
    "mov x29, sp; stp x0, x1, [sp, #16]; bl choose_dlsym; mov x16, x0; ldp x0, x1, [sp, #16]\n"               \
    "ldp x29, x30, [sp], #32; .cfi_def_cfa_offset 0; .cfi_restore 29; .cfi_restore 30; br x16\n"
#endif

__asm__(".pushsection .text; .p2align 4; .globl dlsym; .type dlsym, %function\n"
        "dlsym: .cfi_startproc\n" CHOOSE_AND_JUMP ".cfi_endproc; .size dlsym, . - dlsym; .popsection");

/* Sanitizers call dlsym as they start, when their own strcmp and shadow memory are not ready. */
#define BEFORE_ANY_SANITIZER __attribute__((no_sanitize("address", "thread", "undefined")))

/* That of the next preloaded library, such as an overlay's, or else libc's. Only libc's has a version to ask for. */
BEFORE_ANY_SANITIZER static dlsym_function *next_dlsym(void)
{
    static dlsym_function *_Atomic next;
    if (!next)
        next = (dlsym_function *)((dlsym_function *)dlvsym(RTLD_NEXT, "dlsym", DLSYM_VERSION))(RTLD_NEXT, "dlsym");
    return next;
}

BEFORE_ANY_SANITIZER static bool is_main_of(const struct window_system *system, const char *name)
{
    const char *wanted = system->main_name;
    for (; *wanted && *wanted == *name; name++)
        wanted++;
    return *wanted == *name;
}

static void *find_main(void *handle, const char *name)
{
    return vendor_adopt(is_main_of(&glx_window_system, name) ? &glx_window_system : &egl_window_system,
                        next_dlsym()(handle, name));
}

dlsym_function *choose_dlsym(const void *handle, const char *name);

BEFORE_ANY_SANITIZER __attribute__((used)) dlsym_function *choose_dlsym(const void *handle, const char *name)
{
    const bool of_vendor = handle != RTLD_DEFAULT && handle != RTLD_NEXT &&
                           (is_main_of(&glx_window_system, name) || is_main_of(&egl_window_system, name));
    return of_vendor ? find_main : next_dlsym();
}
