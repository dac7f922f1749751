# shellcheck shell=bash
# What the benchmarks say of the machine that they ran on.

describe_machine() {
    local processor memory system
    processor=$(lscpu | sed -n 's/^Model name: *//p;T;q')
    memory=$(awk '/^MemTotal:/ { printf "%.0f", $2 / 1048576 }' /proc/meminfo)
    system=$(sed -n 's/^PRETTY_NAME="\(.*\)"/\1/p' /etc/os-release)
    echo "$processor ($(uname -m)), $(nproc) cores, $memory GiB, load $(cut -d ' ' -f 1 /proc/loadavg)"
    echo "$system, Linux $(uname -r), $(getconf GNU_LIBC_VERSION)"
}
