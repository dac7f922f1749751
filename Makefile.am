# One non-recursive Makefile. Each folder lists its own files in a fragment.

ACLOCAL_AMFLAGS = -I .aux/m4

# An enum is how C names an integer constant, but a current clang's -Wconversion applies C++'s rules to one.
ENUMS_ARE_INTEGERS = -Wno-enum-enum-conversion -Wno-enum-float-conversion
WARNINGS = -Wall -Wextra $(WERROR)
STRICT_WARNINGS = $(WARNINGS) -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wold-style-definition \
	-Wwrite-strings -Wformat=2 -Wundef -Wvla -Wpointer-arith $(ENUMS_ARE_INTEGERS)

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include -I$(srcdir)/src
AM_CFLAGS = -std=gnu11 $(STRICT_WARNINGS)

bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
check_LTLIBRARIES =
TESTS =
CLEANFILES =
EXTRA_DIST = LICENSE README.md doc

# Sources that both halves compile, which therefore use libc alone.
shared_sources =

# The tracker, with and without its hooks. The two reach their TLS in different ways, so the sources that see
# tracker/thread.h are compiled for each, and the rest once.
lib_LTLIBRARIES = libllm.la libllm-nohooks.la
noinst_LTLIBRARIES = libllmcommon.la
tls_sources =
libllmcommon_la_SOURCES =
libllm_la_SOURCES = $(tls_sources)
libllm_nohooks_la_SOURCES = $(tls_sources)

# Everything of the console but its subcommands, so that unit tests can link it.
if CONSOLE
noinst_LTLIBRARIES += libllmtop.la
endif
libllmtop_la_SOURCES = $(shared_sources)
libllmtop_la_CFLAGS = $(AM_CFLAGS) $(NCURSES_CFLAGS) $(READLINE_CFLAGS) $(JANSSON_CFLAGS)
libllmtop_la_LIBADD = $(READLINE_LIBS) $(NCURSES_LIBS) $(JANSSON_LIBS) $(CSV_LIBS) -lm

include src/base/files.am
include src/wire/files.am
include src/tracker/files.am
include src/api/files.am
include src/hook/files.am
include src/snapshot/files.am
include src/proc/files.am
include src/segment/files.am
include src/symbols/files.am
include src/inject/files.am
if X86_64
libllmtop_la_SOURCES += $(ptrace_sources)
else
libllmtop_la_SOURCES += src/inject/unsupported.c
endif
include src/frames/files.am
include src/worlds/files.am
include src/assets/files.am
include src/attribution/files.am
include src/scan/files.am
include src/cpu/files.am
include src/source/files.am
include src/profile/files.am
include src/recording/files.am
include src/csv/files.am
include src/target/files.am
include src/budget/files.am
include src/session/files.am
include src/export/files.am
include src/console/files.am
include src/term/files.am
include contrib/cmake/files.am
if CONSOLE
include src/cli/files.am
include src/graphics/files.am
include contrib/files.am
include doc/files.am
endif
include tests/files.am

# Last, as most of these serve -LLMCSV alone. Each forked child maps the rest of the code anew, 64 KiB to a fault.
libllmcommon_la_SOURCES += $(shared_sources)
