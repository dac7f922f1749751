#!/bin/bash
# The checker of traces can fail, and for each rule.
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/export/trace/lib.sh"

test_each_broken_rule_is_named() {
    need jq
    jq '{traceEvents: map({pid: 1, tid: 1, cat: "c"} + .)}' >good.json <<'END'
[{"ph": "X", "name": "Outer", "ts": 0, "dur": 10},
 {"ph": "X", "name": "Inner", "ts": 2, "dur": 8},
 {"ph": "X", "name": "Command", "ts": 20, "dur": 5, "tid": 2},
 {"ph": "s", "name": "Command", "ts": 3, "id": 1},
 {"ph": "f", "name": "Command", "ts": 20, "id": 1, "tid": 2, "bp": "e"},
 {"ph": "b", "name": "Asset", "ts": 1, "id": 2},
 {"ph": "e", "name": "Asset", "ts": 4, "id": 2},
 {"ph": "C", "name": "Heap", "ts": 0, "args": {"bytes": 1}}]
END
    check_trace good.json >drawn
    expect_drawn 'flow /Outer/Inner -> /Command' 'async Asset 1 3'

    local change rule
    while IFS='#' read -r change rule; do
        jq ".traceEvents |= ($change)" good.json >bad.json
        expect_status 1 check_trace bad.json
        expect_match "$(cat err)" "^$rule"
    done <<'END'
.[1].dur = 9#slices overlap
.[0].dur = 0.3 | .[1] += {ts: 0.1, dur: 0.2}#slices overlap
.[1].dur = -1#no length
.[0].ts = 1798182000000000000#not microseconds
.[0].ts = "0"#not microseconds
.[3].tid = 3#a flow has an end outside
.[3].ts = 10#a flow binds to a slice that has ended
.[1].dur = 0.5#a flow binds to a slice that has ended
.[4].tid = 1#a flow binds to a slice that has ended
. + [.[2] + {name: "First", dur: 1}]#a flow ends in another slice
. + [range(512) as $_ | .[0]]#slices are nested too deep
del(.[4].bp)#a flow does not bind
.[4].name = "Other"#a flow's ends do not match
.[4].cat = "other"#a flow's ends do not match
.[4].id = 3#an id is not one start and one finish
. + .[3:5]#an id is not one start and one finish
.[4] += {tid: 1, ts: 2}#a flow goes back
. + .[5:7]#an id is reused
.[6].ts = 0#async slices overlap
del(.[6])#an async slice never ends
.[7].args.bytes = null#a counter is no number
END
}

run_tests
