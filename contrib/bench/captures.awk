# Reads "FORMAT USE", then microseconds, KiB and bytes of result for a capture, and the same for ten times as much.
# Prints a table, and exits 1 if a limit is broken, or 2 if there is nothing to judge.

function limit(broken, text) {
    if (broken)
        faults = faults "\n" $1 " " $2 ": " text
}

BEGIN {
    printf "%-6s %-8s %9s %11s %10s %9s %9s\n", "file", "use", "CPU time", "peak RSS", "result", "10x time", "10x RSS"
}

{
    printf "%-6s %-8s %7.2f s %7.1f MiB %7.2f MB %8.1fx %8.1fx\n", $1, $2, $3 / 1e6, $4 / 1024, $5 / 1e6, $6 / $3, $7 / $4
    limit($2 != "report" && $3 >= 2e6, "it takes 2 s or more")
    limit($2 == "report" && $5 >= 5e6, "it is 5 MB or more")
    limit($6 > 12 * $3, "ten times the rows take more than twelve times the time")
    limit($7 > 12 * $4, "ten times the rows take more than twelve times the memory")
}

END {
    if (faults)
        print faults
    exit NR == 0 ? 2 : faults != ""
}
