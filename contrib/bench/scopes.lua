-- Measures what the Lua module adds to a call. doc/benchmark.md has the method.
local llm = require "llm"

local ROUNDS, COUNT = 101, 10000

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
    for round = 1, ROUNDS do
        llm.frame()
        llm.stop()
        local baseline = cpu_time_of(callee)
        assert(llm.start())
        costs[round] = cpu_time_of(callee) - baseline
    end
    table.sort(costs)
    local function quartile(n) return costs[ROUNDS * n // 4 + 1] end
    print(("%-28s %9.2f ns  (%.2f to %.2f)"):format(name, quartile(2), quartile(1), quartile(3)))
end

measure("Lua: call of a Lua function", nothing)
measure("Lua: call of a C function", type)
measure("Lua: resume and yield", resume)
