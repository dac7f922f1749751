"""Prints the resident bytes of a process's stacks (or null) and images, the size of its bss, and the resident bytes of
its other files, by other means than the reader's: a stack is a mapping that a thread's stack pointer lies in, and an
image lies where an ELF file's headers say."""
import collections
import os
import re
import struct
import sys
import time

Mapping = collections.namedtuple("Mapping", "start end offset name rss")
proc = f"/proc/{sys.argv[1]}"


def read_mappings():
    with open(f"{proc}/smaps") as smaps:
        entries = re.findall(r"^(\w+)-(\w+) \S+ (\w+) \S+ \S+ *(.*)\n(?:.*\n)*?Rss: +(\d+)", smaps.read(), re.M)
    return [Mapping(*(int(n, 16) for n in place), name, int(rss) * 1024) for *place, name, rss in entries]


def stack_pointer(thread):
    while True:
        with open(f"{proc}/task/{thread}/syscall") as file:
            words = file.read().split()
        if words != ["running"]:
            return int(words[-2], 16)
        time.sleep(0.001)


def in_stacks(mappings):
    try:
        pointers = [stack_pointer(thread) for thread in os.listdir(f"{proc}/task")]
    except (PermissionError, FileNotFoundError):
        return "null"
    return sum(m.rss for m in mappings if any(m.start <= pointer < m.end for pointer in pointers))


def loaded_parts(path):
    """The address, the size in the file and the size in memory of each part of a 64-bit ELF file."""
    if not os.path.isfile(path):
        return []
    with open(path, "rb") as file:
        head = file.read(4096)
    if not head.startswith(b"\x7fELF\x02"):
        return []
    offset, size, count = struct.unpack_from("<Q14xHH", head, 32)
    parts = [struct.unpack_from("<I12xQ8xQQ", head, offset + size * i) for i in range(count)]
    return [part for kind, *part in parts if kind == 1]


mappings = read_mappings()
files = [m for m in mappings if m.name.startswith(("/", "anon_inode:")) and not re.search(r"libllm\.so|\.llmseg", m.name)]
images = bss = 0
for first in (m for m in files if m.offset == 0):
    if parts := loaded_parts(first.name):
        end = first.start + parts[-1][0] + parts[-1][2] - parts[0][0]
        images += sum(m.rss for m in files if m.name == first.name and first.start <= m.start < end)
        bss += sum(in_memory - in_file for _, in_file, in_memory in parts)
vdso = sum(m.rss for m in mappings if m.name.startswith(("[vdso", "[vvar")))
print(in_stacks(mappings), images + vdso, bss, sum(m.rss for m in files) - images)
