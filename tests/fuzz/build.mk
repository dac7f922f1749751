# Builds the programs of this folder with clang's sanitizers, in the current folder. .ci/sanitize runs it.
# It stands apart from Automake, since each sanitizer needs all the sources compiled in its own way.

root := $(dir $(lastword $(MAKEFILE_LIST)))../..
vpath %.c $(root)

CC = clang
CPPFLAGS = -D_GNU_SOURCE -I$(root)/include -I$(root)/src -MMD -MP
CFLAGS = -std=gnu11 -gline-tables-only -Wall -Wextra
FUZZ = -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
RACE = -fsanitize=thread -DTRACKER_STRICT_ATOMICS

# Each folder's files.am says which library a source belongs to. Only Automake can read that of the graphics library.
.DEFAULT_GOAL = all
include $(filter-out %/graphics/files.am,$(wildcard $(root)/src/*/files.am))
objects = $(patsubst %.c,$(1)/%.o,$(filter %.c,$(shared_sources) $(2)))
readers := $(call objects,fuzz,$(filter-out src/term/% src/export/html/%,$(libllmtop_la_SOURCES)) \
	src/inject/unsupported.c tests/fuzz/fuzz.c)
tracker := $(call objects,race,$(libllmcommon_la_SOURCES) $(tls_sources) src/source/live/segment_file.c)

all: cfi executable seccomp budgets csv events rules segment recording smaps when zip races stat_races pack_segment

all: filter go_functions perf_map heap sampler

heap: LDFLAGS += -Wl,--wrap=image_read,--wrap=image_has_saved
filter go_functions perf_map heap sampler budgets csv events rules segment recording smaps when zip: %: fuzz/tests/fuzz/%.o $(readers)
	$(CC) $(FUZZ) $(LDFLAGS) $^ $(shell pkg-config --libs jansson libdw libelf liblzma libzstd zlib) -lcsv -lm -o $@

cfi executable seccomp: %: fuzz/tests/fuzz/%.o $(tracker:race/%=fuzz/%)
	$(CC) $(FUZZ) $^ -o $@

races stat_races: %: race/tests/fuzz/%.o $(tracker)
	$(CC) $(RACE) $^ -o $@

pack_segment: tests/fuzz/pack_segment.c
	$(CC) $(CPPFLAGS) $(CFLAGS) $< -o $@

fuzz/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(FUZZ) -c $< -o $@

race/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(RACE) -c $< -o $@

-include $(wildcard */*/*/*.d */*/*/*/*.d */*/*/*/*/*.d)
