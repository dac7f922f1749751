dnl A small project's checks: hundreds of brief processes, and a run of the compiler for each.
AC_INIT([job], [1])
AC_PROG_CC
AC_CHECK_HEADERS([fcntl.h sys/mman.h])
AC_CHECK_FUNCS([memmem strlcpy])
AC_OUTPUT
