-- Measures what the Lua module adds to a call. doc/dev/benchmark.md has the method.
local llm = require "llm"

local BATCHES, COUNT = 101, 10000

local function nothing() end
local type = type
local resume = coroutine.wrap(function() while true do coroutine.yield() end end)

local function cpu_time_of(callee)
    local began = os.clock()
    for i = 1, COUNT do callee(i) end
    return (os.clock() - began) * 1e9 / COUNT
end

local function measure(name, callee)
    local costs = {}
    for batch = 1, BATCHES do
        llm.frame()
        llm.stop()
        local baseline = cpu_time_of(callee)
        assert(llm.start())
        costs[batch] = cpu_time_of(callee) - baseline
    end
    table.sort(costs)
    print(("Lua module: %s|CPU time|ns|%.3f"):format(name, costs[BATCHES // 2 + 1]))
end

measure("a call of a Lua function", nothing)
measure("a call of a C function", type)
measure("a resume and yield", resume)
