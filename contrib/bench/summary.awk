# Usage: awk -v mean_of='JOB...' [-v partial=1] -f summary.awk TARGETS SAMPLES
# In SAMPLES, "PART|TITLE" opens a part, and "ROW|COLUMN|UNIT|VALUE" is one round's value of a cell. Prints a Markdown
# table for each part, and one of their targets. Exits 1 if one is missed, and 2 if one was not measured, unless the run
# was `partial`. The unit x is a ratio, and % a growth; over the jobs in `mean_of` both get a geometric mean.
BEGIN {
    FS = "|"
    job_count = split(mean_of, jobs, " ")
}

/^#/ { next }
FILENAME == ARGV[1] { targets[++target_count] = $0; next }
NF == 2 { part = $1; parts[++part_count] = part; titles[part] = $2; next }
{
    enlist("rows", $1)
    enlist("columns", $2)
    cell = part SUBSEP $1 SUBSEP $2
    units[cell] = $3
    for (i = ++rounds[cell]; i > 1 && sorted[cell, i - 1] > $4 + 0; i--)
        sorted[cell, i] = sorted[cell, i - 1]
    sorted[cell, i] = $4 + 0
    medians[cell] = (sorted[cell, int((rounds[cell] + 1) / 2)] + sorted[cell, int(rounds[cell] / 2) + 1]) / 2
}

function enlist(kind, name) {
    if (!listed[part, kind, name]++)
        names[part, kind, ++counts[part, kind]] = name
}

function show(value, unit) {
    if (unit == "x") return sprintf("%.3fx", value)
    if (unit == "%") return sprintf("%+.1f%%", value)
    return sprintf(value >= 100 ? "%.0f%s%s" : "%.2f%s%s", value, unit ~ /^%/ ? "" : " ", unit)
}

function show_cell(cell,    text) {
    if (!(cell in medians))
        return ""
    text = show(medians[cell], units[cell])
    if (rounds[cell] > 1)
        text = text " (" show(sorted[cell, 1], units[cell]) " to " show(sorted[cell, rounds[cell]], units[cell]) ")"
    return text
}

# Makes the cells "each job" and "geometric mean" of a column, if every job is in it.
function sum_up(column,    i, cell, worst, logs, unit) {
    for (i = 1; i <= job_count; i++) {
        cell = part SUBSEP jobs[i] SUBSEP column
        if (!(cell in medians))
            return
        unit = units[cell]
        logs += log(unit == "%" ? 1 + medians[cell] / 100 : medians[cell])
        if (i == 1 || medians[cell] > worst)
            worst = medians[cell]
    }
    medians[part, "each job", column] = worst
    units[part, "each job", column] = unit
    if (unit == "x" || unit == "%") {
        enlist("rows", "geometric mean")
        medians[part, "geometric mean", column] = unit == "%" ? (exp(logs / job_count) - 1) * 100 : exp(logs / job_count)
        units[part, "geometric mean", column] = unit
    }
}

function worst_cell(part, column,    row, cell, worst) {
    for (row = 1; row <= counts[part, "rows"]; row++) {
        cell = part SUBSEP names[part, "rows", row] SUBSEP column
        if (cell in medians && (worst == "" || medians[cell] > medians[worst]))
            worst = cell
    }
    return worst
}

function print_part(    row, column, line, rule) {
    for (column = 1; column <= counts[part, "columns"]; column++) {
        sum_up(names[part, "columns", column])
        line = line " " names[part, "columns", column] " |"
        rule = rule "---|"
    }
    printf "\n`%s`: %s\n\n| |%s\n|---|%s\n", part, titles[part], line, rule
    for (row = 1; row <= counts[part, "rows"]; row++) {
        line = "| " names[part, "rows", row] " |"
        for (column = 1; column <= counts[part, "columns"]; column++)
            line = line " " show_cell(part SUBSEP names[part, "rows", row] SUBSEP names[part, "columns", column]) " |"
        print line
    }
}

function judge(target,    field, cell, met) {
    split(target, field, "|")
    cell = field[2] == "each row" ? worst_cell(field[1], field[3]) : field[1] SUBSEP field[2] SUBSEP field[3]
    if (!(field[1] in titles) || (partial && !(cell in medians)))
        return
    if (!judged++)
        print "\n| what | measured | at most | |\n|---|---|---|---|"
    if (!(cell in medians)) {
        printf "| %s | | | **not measured** |\n", field[5]
        status = 2
        return
    }
    met = medians[cell] <= field[4] + 0
    printf "| %s | %s | %s | %s |\n", field[5], show_cell(cell), show(field[4] + 0, units[cell]), met ? "met" : "**missed**"
    if (!met && !status)
        status = 1
}

END {
    for (p = 1; p <= part_count; p++) {
        part = parts[p]
        print_part()
    }
    for (t = 1; t <= target_count; t++)
        judge(targets[t])
    exit part_count ? status : 2
}
