# shellcheck shell=bash disable=SC2034,SC2154 # run and programs.sh share their variables
# Jobs whose habits can make a tracker dear. heaptrack can run only the first list. The job mmap is in neither, since
# no peer sees a mapping.

one_process_patterns=(append strings clang large realloc shrink threads dlopen)
forking_patterns=(fork bigfork bash configure pgbench workers)

job_append() {
    job=("$(command -pv python3 || echo python3)" "$jobs_dir/append.py")
}

job_strings() {
    g++ -O2 "$jobs_dir/strings.cpp" -o strings
    job=(./strings) evidence='.default.Heap.peak > 200000'
}

job_clang() {
    clang++ -E "$jobs_dir/words.cpp" -o words.ii
    job=(clang++ -S words.ii -o -)
}

job_large() {
    job=("$programs/sizes" 65536 1500000)
}

job_realloc() {
    job=("$programs/sizes" realloc 20000000) evidence='.default.Heap.peak > 1048576 - 65536'
}

# What is left hardly varies, and touching 2 GB is slow.
job_shrink() {
    rounds=${chosen_rounds:-1}
    job=("$programs/patterns" shrink 2000 1000) evidence='.default.Heap.peak > 1999 * 1048576'
    chatter+='|^KiB left' measure=compare_rss_left
}

compare_rss_left() {
    compare_once "$1"
    sample "$1" "RSS left" MiB "$(sed -n 's/^KiB left: //p' tool/out) / 1024"
    sample "$1" "plain RSS left" MiB "$(sed -n 's/^KiB left: //p' plain/out) / 1024"
}

job_threads() {
    job=("$programs/patterns" threads 20000) evidence='.default.Heap.blocks >= 20000'
}

# With no build id, a tracker cannot tell at a glance that it has met the library before.
job_dlopen() {
    gcc -O2 -shared -fPIC -Wl,--build-id=none "$jobs_dir/plugin.c" -o plugin.so
    job=("$programs/patterns" dlopen 8000 ./plugin.so) evidence='.default.Heap.blocks >= 8000'
}

job_mmap() {
    job=("$programs/patterns" mmap 60000) evidence='.default.Mappings.blocks >= 1000'
}

job_fork() {
    job=("$programs/patterns" fork 2000 1000) evidence='.default.Heap.blocks >= 1000'
}

job_bigfork() {
    job=("$programs/patterns" fork 150 2000000) evidence='.default.Heap.blocks >= 2000000'
}

job_bash() {
    job=(bash "$jobs_dir/substitute.sh") evidence='.default.Heap.blocks > 100'
}

job_configure() {
    autoconf -o configure "$jobs_dir/configure.ac"
    job=(./configure CC=gcc) evidence='.default.Heap.blocks > 100'
}

# Each worker holds 2 MiB, so the verdict counts those that were seen.
job_workers() {
    evidence='.default.Heap.blocks > 0' budget=Heap=1M measure=compare_crowds
}

# race_workers COUNT: leaves in `each` the CPU time for one, with the tool.
race_workers() {
    job=("$programs/patterns" workers "$1") verdict="FAILED: $1 over"
    compare_once "$1 workers"
    each=$(awk -v count="$1" 'END { print $1 / count }' figures)
}

compare_crowds() {
    local each few
    race_workers 200
    few=$each
    race_workers 2000
    sample "2000 against 200 workers" "CPU time" x "$each / $few"
}
