"""Prints, as JSON, what a process's rows should hold, by other means than the reader's: a stack is a mapping that a
thread's stack pointer lies in, and an image is a file that begins as ELF files do."""
import json
import os
import re
import struct
import sys
import time

proc = f"/proc/{sys.argv[1]}"


def mappings():
    with open(f"{proc}/smaps") as smaps:
        pattern = r"^(\w+)-(\w+) \S+ \S+ \S+ \S+ *(.*)\n(?:.*\n)*?Rss: +(\d+)"
        return [(int(a, 16), int(b, 16), name, int(rss) * 1024) for a, b, name, rss in re.findall(pattern, smaps.read(), re.M)]


def stack_pointer(thread):
    while True:
        with open(f"{proc}/task/{thread}/syscall") as file:
            words = file.read().split()
        if words != ["running"]:
            return int(words[-2], 16)
        time.sleep(0.001)


def stacks(vmas):
    try:
        pointers = [stack_pointer(thread) for thread in os.listdir(f"{proc}/task")]
    except PermissionError:
        return None
    return sum(rss for start, end, _, rss in vmas if any(start <= pointer < end for pointer in pointers))


def bss_size(path):
    """None unless it is a 64-bit ELF file."""
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        head = file.read(4096)
    if not head.startswith(b"\x7fELF\x02"):
        return None
    offset, size, count = struct.unpack_from("<Q14xHH", head, 32)
    parts = [struct.unpack_from("<I28xQQ", head, offset + size * i) for i in range(count)]
    return sum(in_memory - in_file for kind, in_file, in_memory in parts if kind == 1)


vmas = mappings()
sizes = {name: bss_size(name) for _, _, name, _ in vmas if "libllm.so" not in name}
images = {name: size for name, size in sizes.items() if size is not None}
print(json.dumps({
    "stacks": stacks(vmas),
    "images": sum(rss for _, _, name, rss in vmas if name in images),
    "bss": sum(images.values()),
}))
