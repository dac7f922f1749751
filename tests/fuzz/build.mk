# Builds the programs of this folder with clang's sanitizers, in the current folder. .ci/sanitize runs it.
# It stands apart from Automake, since each sanitizer needs all the sources compiled in its own way.

root := $(dir $(lastword $(MAKEFILE_LIST)))../..
vpath %.c $(root)

CC = clang
CPPFLAGS = -D_GNU_SOURCE -I$(root)/include -I$(root)/src -MMD
CFLAGS = -std=gnu11 -gline-tables-only -Wall -Wextra
FUZZ = -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
RACE = -fsanitize=thread

objects = $(patsubst $(root)/%.c,$(1)/%.o,$(filter-out $(root)/$(3),$(wildcard $(2:%=$(root)/%.c))))
readers := $(call objects,fuzz,$(foreach folder,base snapshot proc segment symbols frames worlds assets attribution source profile \
	recording csv budget session console,src/$(folder)/* src/$(folder)/*/*) src/export/* src/export/trace/* tests/fuzz/fuzz)
tracker := $(call objects,race,$(foreach folder,wire proc segment tracker api,src/$(folder)/* src/$(folder)/*/*) src/tracker/*/*/* \
	src/base/* src/snapshot/* src/source/live/segment_file src/csv/write/csv_common src/csv/write/ue_*,src/base/xalloc.c)

all: cfi executable seccomp budgets csv events rules segment recording smaps zip races stat_races pack_segment

budgets csv events rules segment recording smaps zip: %: fuzz/tests/fuzz/%.o fuzz/src/wire/folder.o $(readers)
	$(CC) $(FUZZ) $^ $(shell pkg-config --libs jansson libdw libelf liblzma libzstd) -lcsv -lm -o $@

cfi executable seccomp: %: fuzz/tests/fuzz/%.o $(tracker:race/%=fuzz/%)
	$(CC) $(FUZZ) $^ -lm -o $@

races stat_races: %: race/tests/fuzz/%.o $(tracker)
	$(CC) $(RACE) $^ -lm -o $@

pack_segment: tests/fuzz/pack_segment.c
	$(CC) $(CPPFLAGS) $(CFLAGS) $< -o $@

fuzz/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(FUZZ) -c $< -o $@

race/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(RACE) -c $< -o $@

-include $(wildcard */*/*/*.d */*/*/*/*.d */*/*/*/*/*.d)
