# Turns one line a round, "JOB PLAIN_MICROSECONDS PLAIN_KIB TOOL_MICROSECONDS TOOL_KIB", into the table of results.
# Exits 1 if a geometric mean is above max_cpu or max_rss, which are ratios. Without them there is no verdict.

# Sets low, middle and high from a job's values in one series.
function spread(series, job,    sorted, n, i, j) {
    n = rounds[job]
    for (i = 1; i <= n; i++) {
        for (j = i; j > 1 && sorted[j - 1] > series[job, i]; j--)
            sorted[j] = sorted[j - 1]
        sorted[j] = series[job, i]
    }
    low = sorted[1]
    middle = (sorted[int((n + 1) / 2)] + sorted[int(n / 2) + 1]) / 2
    high = sorted[n]
}

function times(ratio) { return sprintf("%.3fx", ratio) }
function percent(ratio) { return sprintf("%+.1f%%", (ratio - 1) * 100) }

function print_job(job,    seconds, mib, cpu_median, cpu_range) {
    spread(plain_cpu, job); seconds = sprintf("%.2f s", middle / 1e6)
    spread(plain_rss, job); mib = sprintf("%.1f MiB", middle / 1024)
    spread(cpu, job); cpu_logs += log(middle); cpu_median = times(middle); cpu_range = times(low) " to " times(high)
    spread(rss, job); rss_logs += log(middle)
    printf ROW, job, seconds, cpu_median, cpu_range, mib, percent(middle), percent(low) " to " percent(high)
}

{
    if (!($1 in rounds))
        jobs[++job_count] = $1
    round = ++rounds[$1]
    plain_cpu[$1, round] = $2 + 0
    plain_rss[$1, round] = $3 + 0
    cpu[$1, round] = $4 / $2
    rss[$1, round] = $5 / $3
}

END {
    if (!job_count) {
        print "nothing was measured"
        exit 2
    }
    ROW = "%-14s  %9s  %8s  %16s  %10s  %8s  %16s\n"
    printf ROW, "job", "plain CPU", "CPU time", "range", "plain RSS", "peak RSS", "range"
    for (i = 1; i <= job_count; i++)
        print_job(jobs[i])
    cpu_mean = exp(cpu_logs / job_count)
    rss_mean = exp(rss_logs / job_count)
    printf "%-25s  %8s  %38s\n", "geometric mean", times(cpu_mean), percent(rss_mean)

    if (max_cpu && max_rss) {
        over = cpu_mean > max_cpu || rss_mean > max_rss
        printf "\n%s the limits of %s CPU time and %s peak RSS.\n", over ? "OVER" : "Within", times(max_cpu),
            percent(max_rss)
        exit over
    }
}
