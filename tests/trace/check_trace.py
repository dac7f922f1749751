"""Usage: check_trace.py TRACE.json

Holds a file to the rules of trace-event JSON, and shares no code with llmtop. It fails with the first rule that is
broken, or else prints what a viewer would draw, with times in microseconds:

    slice THREAD/OUTER/NAME BEGIN LENGTH ARGS         flow THREAD/PRODUCER -> THREAD/COMMAND
    async OUTER > NAME BEGIN LENGTH ARGS              instant THREAD/NAME TIME ARGS        counter NAME TIME ARGS
"""
import json
import sys
from collections import defaultdict

DAY = 86400e6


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


def check_slices(slices, thread_name):
    """Adds in doubles, as viewers do. Gives each slice its path."""
    around = []
    for event in sorted(slices, key=lambda event: (event["ts"], -event["dur"])):
        event["end"] = event["ts"] + event["dur"]
        while around and around[-1]["end"] <= event["ts"] and around[-1]["ts"] < event["ts"]:
            around.pop()
        require(not around or event["end"] <= around[-1]["end"], "slices overlap", event)
        event["path"] = f"{around[-1]['path'] if around else thread_name}/{event['name']}"
        around.append(event)
        show("slice", event["path"], event["ts"], event["dur"], args=event.get("args"))


def slice_around(event, slices):
    time = event["ts"]
    around = [one for one in slices[thread_of(event)] if one["ts"] <= time < one["end"] or one["ts"] == time]
    require(around, "a flow has an end outside every slice", event)
    return max(around, key=lambda one: (one["ts"], len(one["path"])))["path"]


def check_flow(events, slices):
    require([event["ph"] for event in events] == ["s", "f"], "an id is not one start and one finish", events)
    start, finish = events
    require((start["cat"], start["name"]) == (finish["cat"], finish["name"]), "a flow's ends do not match", events)
    require(start["ts"] <= finish["ts"], "a flow goes back in time", events)
    show("flow", slice_around(start, slices), "->", slice_around(finish, slices))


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
    names, slices, by_id = defaultdict(str), defaultdict(list), defaultdict(list)
    for event in events:
        check_fields(event)
        if event["ph"] == "M" and event["name"] == "thread_name":
            names[thread_of(event)] = event["args"]["name"]
        elif event["ph"] == "X":
            slices[thread_of(event)].append(event)
        elif "id" in event:
            by_id[event["id"]].append(event)
    for thread, own in slices.items():
        check_slices(own, names[thread])
    for own in by_id.values():
        check_flow(own, slices) if own[0]["ph"] in "sf" else check_async(own)
    for event in events:
        if event["ph"] == "i":
            show("instant", f"{names[thread_of(event)]}/{event['name']}", event["ts"], args=event.get("args"))
        elif event["ph"] == "C":
            show("counter", event["name"], event["ts"], args=event["args"])


main()
