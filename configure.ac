AC_PREREQ([2.69])
AC_INIT([llmtop], [0.2.0])
AC_CONFIG_SRCDIR([include/llm/llm.h])
AC_CONFIG_AUX_DIR([.aux])
AC_CONFIG_MACRO_DIRS([.aux/m4])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

dnl Before glibc 2.34 these parts of libc were libraries of their own.
AC_SEARCH_LIBS([dlsym], [dl])
AC_SEARCH_LIBS([pthread_key_create], [pthread])

AC_ARG_ENABLE([console],
              [AS_HELP_STRING([--disable-console], [build the libraries alone, which need nothing but libc])],
              [], [enable_console=yes])

AC_ARG_WITH([debuginfod], [AS_HELP_STRING([--without-debuginfod], [never download debug files])])

AS_IF([test "$enable_console" != no], [
    dnl The console's libraries. They stay out of LIBS, which libllm links.
    PKG_CHECK_MODULES([NCURSES], [ncursesw], [], [AC_MSG_ERROR([ncursesw is missing (Debian: libncurses-dev)])])
    PKG_CHECK_MODULES([READLINE], [readline], [], [AC_MSG_ERROR([readline is missing (Debian: libreadline-dev)])])
    PKG_CHECK_MODULES([JANSSON], [jansson], [], [AC_MSG_ERROR([jansson is missing (Debian: libjansson-dev)])])
    PKG_CHECK_MODULES([ZLIB], [zlib], [], [AC_MSG_ERROR([zlib is missing (Debian: zlib1g-dev)])])
    AC_CHECK_LIB([csv], [csv_write], [AC_SUBST([CSV_LIBS], [-lcsv])],
                 [AC_MSG_ERROR([libcsv is missing (Debian: libcsv-dev)])])

    PKG_CHECK_MODULES([LIBDW], [libdw >= 0.171 libelf liblzma libzstd], [],
                      [AC_MSG_ERROR([libdw, liblzma or libzstd is missing (Debian: libdw-dev liblzma-dev libzstd-dev)])])

    dnl Only its header is needed, as llmtop loads the library when $DEBUGINFOD_URLS is set.
    AS_IF([test "$with_debuginfod" != no],
          [PKG_CHECK_MODULES([DEBUGINFOD], [libdebuginfod >= 0.188],
                             [AC_DEFINE([HAVE_DEBUGINFOD], [1], [Define to download debug files.])],
                             [AC_MSG_WARN([no debug files will be downloaded (Debian: libdebuginfod-dev)])])])

    AC_CHECK_HEADER([libiberty/demangle.h],
                    [AC_CHECK_LIB([iberty], [cplus_demangle],
                                  [AC_SUBST([LIBIBERTY_LIBS], [-liberty])
                                   AC_DEFINE([HAVE_LIBIBERTY], [1], [Define to demangle names.])])],
                    [], [#define HAVE_DECL_BASENAME 1])

    PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
    PKG_CHECK_MODULES([LUA], [lua5.4], [have_lua=yes], [have_lua=no])
    PKG_CHECK_MODULES([DEMO], [lua5.4 sqlite3], [have_demo=yes], [have_demo=no])

    dnl Headers alone. src/graphics/gl/dlsym.c has a few instructions for each processor, and needs glibc's dlvsym.
    AC_CHECK_DECL([dlvsym], [have_graphics=yes], [have_graphics=no], [
        #define _GNU_SOURCE
        #include <dlfcn.h>
        #include <glvnd/libeglabi.h>
        #include <glvnd/libglxabi.h>
        #include <vulkan/vk_layer.h>
        #if !VK_EXT_graphics_pipeline_library || !(defined __x86_64__ || defined __aarch64__) || !defined __LP64__
        #error
        #endif])
])
AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64])
AM_CONDITIONAL([CONSOLE], [test "$enable_console" != no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])
AM_CONDITIONAL([HAVE_LUA], [test "$have_lua" = yes])
AM_CONDITIONAL([HAVE_GRAPHICS], [test "$have_graphics" = yes])
AM_CONDITIONAL([HAVE_DEMO], [test "$have_demo" = yes])

AC_CONFIG_FILES([Makefile llm.pc:src/api/llm.pc.in llm-nohooks.pc:src/api/llm-nohooks.pc.in])
AC_OUTPUT

AS_IF([test "$have_check" = no], [AC_MSG_WARN([Check is missing, so 'make check' will fail (Debian: check)])])
AS_IF([test "$enable_console" != no && test -z "$LIBIBERTY_LIBS"],
      [AC_MSG_WARN([C++ names will stay mangled, as libiberty is missing (Debian: libiberty-dev)])])
AS_IF([test "$have_demo" = no],
      [AC_MSG_NOTICE([the demo is left out: it needs Lua 5.4 and SQLite (Debian: liblua5.4-dev libsqlite3-dev)])])
AS_IF([test "$have_graphics" = no],
      [AC_MSG_NOTICE([run --graphics is left out: it needs x86-64 or AArch64, and headers (Debian: libglvnd-dev libvulkan-dev)])])
