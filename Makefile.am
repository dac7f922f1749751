# One non-recursive Makefile. Each folder lists its own files in a fragment.

ACLOCAL_AMFLAGS = -I .aux/m4

WARNINGS = -Wall -Wextra $(WERROR)
STRICT_WARNINGS = $(WARNINGS) -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wold-style-definition \
	-Wwrite-strings -Wformat=2 -Wundef -Wvla -Wpointer-arith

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

# The tracker.
lib_LTLIBRARIES = libllm.la
libllm_la_SOURCES = $(shared_sources)

# Everything of the console but its subcommands, so that unit tests can link it.
noinst_LTLIBRARIES = libllmtop.la
libllmtop_la_SOURCES = $(shared_sources)
libllmtop_la_CFLAGS = $(AM_CFLAGS) $(NCURSES_CFLAGS) $(READLINE_CFLAGS) $(JANSSON_CFLAGS)
libllmtop_la_LIBADD = $(READLINE_LIBS) $(NCURSES_LIBS) $(JANSSON_LIBS) $(CSV_LIBS) -lm

include src/base/files.am
include src/wire/files.am
include src/tracker/files.am
include src/api/files.am
include src/hook/files.am
include src/sample/files.am
include src/symbols/files.am
include src/source/files.am
include src/model/files.am
include src/report/files.am
include src/report/html/files.am
include src/console/files.am
include src/term/files.am
include src/cli/files.am
include contrib/files.am
include doc/files.am
include tests/files.am
