"""compare_peaks.py RAW FLAME JSON WRAPPERS: holds llmtop's functions at the peak to heaptrack's, from another run.

RAW is heaptrack's raw trace, which says where the modules were loaded. FLAME is its collapsed stacks at the peak, and
JSON is llmtop's snapshot there. WRAPPERS is a pattern for the program's allocation wrappers.
"""
import bisect
import collections
import functools
import json
import math
import re
import subprocess
import sys

PEAK_ERROR = 64 << 10  # of llmtop's peak, in one thread
OWN_BYTES = 80 << 10  # heaptrack loads libstdc++, which sets a pool aside
DEVIATIONS = 6
SKIPPED_FRAMES = 2  # between a wrapper and the allocator
RUNTIME = re.compile(r"lib(c|stdc\+\+|gcc_s)\.so|ld-linux")


@functools.cache
def function_starts(path):
    frames = subprocess.run(["readelf", "--debug-dump=frames,no-follow-links", path], capture_output=True, text=True)
    return sorted(int(start, 16) for start in re.findall(r" FDE .* pc=([0-9a-f]+)", frames.stdout))


def read_modules(raw):
    """Gives (lowest address, load address, path) for each module, in order."""
    modules, program = set(), None
    for line in raw:
        if line.startswith("x "):
            program = line.split()[2]
        elif line.startswith("m ") and len(words := line.split()) > 4:
            base = int(words[3], 16)
            modules.add((base + int(words[4], 16), base, program if words[2] == "x" else words[2]))
    return sorted(modules)


def name_frame(frame, modules):
    """As llmtop names it, and None for the runtime. Only the runtime has debug information, and so a file's name."""
    if frame.endswith(")"):
        return None
    if not frame.startswith("0x"):
        return frame
    address = int(frame, 16)
    _, base, path = modules[bisect.bisect(modules, (address, math.inf)) - 1]
    if RUNTIME.search(path):
        return None
    starts = function_starts(path)
    return "+0x%x" % starts[bisect.bisect(starts, address - base) - 1]


def charged_function(frames, wrappers):
    """The first above the outermost wrapper; `frames` begin with the innermost."""
    charged = 0
    for depth, frame in enumerate(frames):
        if (frame is None and depth == charged) or (frame and depth - charged <= SKIPPED_FRAMES and wrappers.match(frame)):
            charged = depth + 1
    return frames[charged] if charged < len(frames) else None


def read_heaptrack(raw_path, flame_path, wrappers):
    with open(raw_path, errors="replace") as raw:
        modules = read_modules(raw)
    held = collections.Counter()
    with open(flame_path) as flame:
        for stack, size in (line.rsplit(" ", 1) for line in flame):
            if int(size) > 0:
                frames = [name_frame(frame, modules) for frame in reversed(stack.split(";")) if frame]
                held[charged_function(frames, wrappers)] += int(size)
    return held


def allowance(row, truth, heap):
    """A stated error comes from the samples that were taken, so it is too small where those happen to be few. The
    variance of a count grows with its mean, so it is scaled to the true value. A function without a live sample has
    no figure; samples lie at most 1/64 of such a job's heap apart, and it is all but sure to have one in 16 steps."""
    if row["bytes"] == 0:
        return heap / 4
    return PEAK_ERROR + DEVIATIONS * row.get("error", 0) * math.sqrt(max(truth / row["bytes"], 1))


def main(raw_path, flame_path, json_path, wrappers):
    theirs = read_heaptrack(raw_path, flame_path, re.compile(wrappers))
    with open(json_path) as file:
        snapshot = json.load(file)
    heap = snapshot["default"]["Heap"]["bytes"]
    ours = {re.sub(r".*(?=\+0x)", "", name): row for name, row in snapshot["sets"]["Functions"].items()}

    agree = abs(heap - theirs.total()) <= PEAK_ERROR + OWN_BYTES
    print("%-40s %10d %10d" % ("Heap", heap, theirs.total()))
    for name in sorted((ours.keys() | theirs.keys()) - {None}, key=lambda name: -theirs[name]):
        row = ours.get(name, {"bytes": 0})
        allowed = allowance(row, theirs[name], heap)
        close = abs(row["bytes"] - theirs[name]) <= allowed
        agree &= close
        if not close or theirs[name] > heap / 100:
            print("%-40s %10d %10d +/- %8d %s" % (name, row["bytes"], theirs[name], allowed, "" if close else "WRONG"))
    return agree


sys.exit(0 if main(*sys.argv[1:]) else 1)
