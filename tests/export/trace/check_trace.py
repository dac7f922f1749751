"""Usage: check_trace.py TRACE.json

Holds a file to the rules of trace-event JSON, and shares no code with llmtop. It fails with the first rule that is
broken, or else prints what a viewer would draw, with times in microseconds:

    slice THREAD/OUTER/NAME BEGIN LENGTH ARGS         flow THREAD/PRODUCER -> THREAD/COMMAND
    async OUTER > NAME BEGIN LENGTH ARGS              instant THREAD/NAME TIME ARGS        counter NAME TIME ARGS

The instant "(queued)" is not printed, and a flow that starts in it is shown from the slice around it.
"""
import json
import sys
from collections import defaultdict

DAY = 86400e6
DEEPEST = 512  # Perfetto drops slices below that


def require(condition, rule, event):
    if not condition:
        sys.exit(f"{rule}: {event}")


def is_number(value):
    return type(value) in (int, float)


def show(*words, args=None):
    words += (json.dumps(args, ensure_ascii=False, separators=(",", ":")),) if args else ()
    print(*(f"{word:.15g}" if is_number(word) else word for word in words))


def thread_of(event):
    return event["pid"], event["tid"]


def check_fields(event):
    require(event.get("ph") in list("MXCisfbne"), "an unknown phase", event)
    require(type(event.get("name")) is str, "no name", event)
    require(type(event.get("pid")) is int and type(event.get("tid")) is int, "no process or thread", event)
    require(is_number(event.get("ts")) and 0 <= event["ts"] < 1000 * DAY, "not microseconds since the start", event)
    require(event["ph"] != "X" or (is_number(event.get("dur")) and event["dur"] >= 0), "no length", event)
    require(event["ph"] not in "sfbne" or ("id" in event and "cat" in event), "no id or category", event)
    require(event["ph"] != "f" or event.get("bp") == "e", "a flow does not bind to the slice around it", event)
    values = event.get("args", {}).values()
    require(event["ph"] != "C" or (values and all(map(is_number, values))), "a counter is no number", event)


def replay(events, names):
    """Nests the slices and binds the flows as Perfetto's trace processor does (trace_sorter.h, slice_tracker.cc and
    flow_tracker.cc). Events of one time go longest first, and then in the order of the file. A slice leaves its
    thread's stack only when another begins, and a flow binds to the top of that stack. Adds in doubles."""
    stacks = defaultdict(list)
    for turn, event in enumerate(sorted(events, key=lambda event: (event["ts"], -event.get("dur", 0)))):
        stack, event["turn"] = stacks[thread_of(event)], turn
        if event["ph"] in "sf":
            event["slice"] = stack[-1] if stack else None
        elif event["ph"] == "X" or (event["ph"] == "i" and event.get("s") == "t"):
            push_slice(stack, event, names[thread_of(event)])


def covers(slice_, time):
    return slice_["ts"] <= time < slice_["end"] or slice_["ts"] == time


def push_slice(stack, event, thread_name):
    event["end"] = event["ts"] + event.get("dur", 0)
    while stack and not covers(stack[-1], event["ts"]):
        stack.pop()
    require(not stack or event["end"] <= stack[-1]["end"], "slices overlap", event)
    require(len(stack) < DEEPEST, "slices are nested too deep", event)
    outer = stack[-1]["path"] if stack else None
    if event["name"] == "(queued)" and outer and "args" not in event:
        event["path"] = outer
    else:
        event["path"] = f"{outer or thread_name}/{event['name']}"
    stack.append(event)
    if event["ph"] == "X":
        show("slice", event["path"], event["ts"], event["dur"], args=event.get("args"))


def check_flow(events):
    require([event["ph"] for event in events] == ["s", "f"], "an id is not one start and one finish", events)
    start, finish = events
    require((start["cat"], start["name"]) == (finish["cat"], finish["name"]), "a flow's ends do not match", events)
    require(start["turn"] < finish["turn"], "a flow goes back in time", events)
    for end in events:
        require(end["slice"], "a flow has an end outside every slice", end)
        require(covers(end["slice"], end["ts"]), "a flow binds to a slice that has ended", end)
    require(finish["slice"]["name"] == finish["name"], "a flow ends in another slice than its command", finish)
    show("flow", start["slice"]["path"], "->", finish["slice"]["path"])


def check_async(events):
    around, time = [], 0
    for event in events:
        require(around or (event is events[0] and event["ph"] == "b"), "an id is reused", event)
        require(event["ph"] in "bne" and event["cat"] == events[0]["cat"], "an id is reused", event)
        require(event["ts"] >= time, "async slices overlap", event)
        time = event["ts"]
        if event["ph"] != "e":
            around.append(event)
        if event["ph"] != "b":
            path, begun = " > ".join(one["name"] for one in around), around.pop()
            require(begun["name"] == event["name"], "async slices overlap", event)
            show("async", path, begun["ts"], time - begun["ts"], args=begun.get("args"))
    require(not around, "an async slice never ends", around)


def main():
    with open(sys.argv[1], encoding="utf-8") as file:
        events = json.load(file, parse_constant=lambda word: require(False, "not JSON", word))["traceEvents"]
    names, by_id = defaultdict(str), defaultdict(list)
    for event in events:
        check_fields(event)
        if event["ph"] == "M" and event["name"] == "thread_name":
            names[thread_of(event)] = event["args"]["name"]
        elif "id" in event:
            by_id[event["id"]].append(event)
    replay(events, names)
    for own in by_id.values():
        check_flow(own) if own[0]["ph"] in "sf" else check_async(own)
    for event in events:
        if event["ph"] == "i" and event["name"] != "(queued)":
            show("instant", f"{names[thread_of(event)]}/{event['name']}", event["ts"], args=event.get("args"))
        elif event["ph"] == "C":
            show("counter", event["name"], event["ts"], args=event["args"])


main()
