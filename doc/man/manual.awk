# Makes a manual page from a template, so that its text is kept once: in the Markdown pages and the public headers.
# It runs nothing that was compiled, which a cross build could not. Takes -v root=SOURCE_FOLDER version=... docdir=...
#
#   @page FILE [HEADING]   a page of doc/, or one section of it; its headings become subsections
#   @header FILE           the functions of a public header, with their comments

function die(text) {
    print "manual.awk: " FILENAME ":" FNR ": " text >"/dev/stderr"
    exit 1
}

# Not gsub, as awks disagree about backslashes in its replacement.
function replace(text, old, new,    done, at) {
    while ((at = index(text, old)) > 0) {
        done = done substr(text, 1, at - 1) new
        text = substr(text, at + length(old))
    }
    return done text
}

function escape(text) {
    text = replace(replace(text, "\\", "\\e"), "-", "\\-")
    text = replace(replace(replace(text, "'", "\\(aq"), "~", "\\(ti"), "^", "\\(ha")
    return text ~ /^\./ ? "\\&" text : text
}

# A link keeps its words, and names its page if that is another.
function unlink(text,    done, link, target) {
    while (match(text, /\[[^][]*\]\([^)]*\)/)) {
        done = done substr(text, 1, RSTART - 1)
        split(substr(text, RSTART + 1, RLENGTH - 2), link, /\]\(/)
        text = substr(text, RSTART + RLENGTH)
        target = link[2]
        sub(/#.*/, "", target)
        done = done link[1] (target ~ /\.md$/ && target != link[1] ? " (" target ")" : "")
    }
    return done text
}

# Code is bold, and may run on to the next line.
function prose(text,    parts, count, i, done) {
    count = split(escape(unlink(text)), parts, "`")
    done = parts[1]
    for (i = 2; i <= count; i++)
        done = done ((in_code = !in_code) ? "\\fB" : "\\fR") parts[i]
    return done
}

function open_paragraph() {
    if (paragraph_due)
        print ".PP"
    paragraph_due = 0
}

function heading(text) {
    print ".SS " escape(replace(text, "`", ""))
    paragraph_due = has_text = 0
}

# The first cell is the term. Of three cells or more, the shorter ones are labelled with their titles.
function table_row(line, is_first,    cells, count, i, main) {
    count = split(replace(line, "\\|", SUBSEP), cells, / *\| */) - 1
    for (i = 2; i <= count; i++)
        cells[i] = replace(cells[i], SUBSEP, "|")
    if (is_first) {
        for (i = 2; i <= count; i++)
            titles[i] = cells[i]
        return
    }
    print ".TP\n" prose(cells[2])
    for (i = 3; i <= count; i++) {
        if (cells[i] == "")
            continue
        if (main++)
            print ".br"
        print prose((count > 3 && tolower(titles[i]) != "effect" ? titles[i] ": " : "") cells[i])
    }
}

function page(name, section,    path, line, wanted, found, fenced, rows) {
    path = root "/doc/" name
    wanted = section == ""
    paragraph_due = has_text = 0
    while ((getline line <path) > 0) {
        if (!fenced && line ~ /^#/ && section != "") {
            wanted = line == "## " section
            continue
        }
        if (!wanted || (!fenced && line ~ /^# /))
            continue
        found = 1
        rows = line ~ /^\|/ ? rows + 1 : 0
        if (line ~ /^```/) {
            open_paragraph()
            print (fenced = !fenced) ? ".RS 4\n.EX" : ".EE\n.RE"
        } else if (fenced) {
            print escape(line)
        } else if (line == "") {
            paragraph_due = has_text
            continue
        } else if (sub(/^#+ /, "", line)) {
            heading(line)
            continue
        } else if (rows) {
            if (rows != 2)
                table_row(line, rows == 1)
        } else if (sub(/^- /, "", line)) {
            print ".IP \\(bu 2\n" prose(line)
            paragraph_due = 0
        } else {
            open_paragraph()
            sub(/^ +/, "", line)
            print prose(line)
        }
        has_text = 1
    }
    close(path)
    if (!found)
        die("found no text for '" name (section == "" ? "" : " " section) "'")
}

# What a header exports stands between its two pragmas, in groups that a comment may lead.
function header(name,    path, line, exported, comment, in_comment, listed) {
    path = root "/include/llm/" name
    heading("<llm/" name ">")
    while ((getline line <path) > 0) {
        if (line ~ /^#pragma GCC visibility push/) {
            exported = 1
        } else if (line ~ /^#/) {
            exported = 0
        } else if (exported && (in_comment || line ~ /^\/\*/)) {
            in_comment = !sub(/ *\*\/$/, "", line)
            sub(/^.\* /, "", line)
            comment = comment prose(line) "\n"
        } else if (exported && line ~ /^[a-z].*\(.*;$/) {
            if (listed++)
                print paragraph_due ? ".PP" : ".br"
            paragraph_due = 0
            gsub(/ LLM_(DIRECT_|UNREAD_\([0-9]\))/, "", line)
            print "\\fB" escape(line) "\\fR"
        } else if (exported && line == "") {
            if (comment != "")
                printf ".RS\n%s.RE\n", comment
            comment = ""
            paragraph_due = listed
        }
    }
    close(path)
    if (!listed)
        die("found no functions in " path)
}

$1 == "@page" {
    section = $0
    sub(/^@page +[^ ]+ */, "", section)
    page($2, section)
    next
}
$1 == "@header" {
    header($2)
    next
}
{ print replace(replace($0, "@VERSION@", version), "@docdir@", escape(docdir)) }
