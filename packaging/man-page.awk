# Turns pages of docs/ into one man page. It knows the Markdown that they use: headings, paragraphs, lists,
# tables, code and links. The variables name, section, version, summary and see_also come from the caller.

function replace(text, old, new,    at, done) {
    done = ""
    while ((at = index(text, old)) > 0) {
        done = done substr(text, 1, at - 1) new
        text = substr(text, at + length(old))
    }
    return done text
}

# roff would else print typographic forms, which cannot be pasted into a shell.
function literal(text) {
    text = replace(replace(text, "\\", "\\e"), "-", "\\-")
    text = replace(replace(text, "'", "\\(aq"), "\"", "\\(dq")
    return replace(replace(text, "~", "\\(ti"), "^", "\\(ha")
}

# Prose with its code in bold, and of each link only the text.
function prose(text,    link, parts, count, i, done) {
    while (match(text, /\[[^][]+\]\([^() ]+\)/)) {
        link = substr(text, RSTART + 1, RLENGTH)
        text = substr(text, 1, RSTART - 1) substr(link, 1, index(link, "](") - 1) substr(text, RSTART + RLENGTH)
    }
    count = split(literal(text), parts, "`")
    done = "\\&"
    for (i = 1; i <= count; i++)
        done = done (i % 2 ? replace(parts[i], "**", "") : "\\fB" parts[i] "\\fR")
    return done
}

# Code and links may run over a line's end, so a paragraph is converted as a whole.
function flush() {
    if (paragraph != "")
        print opening "\n" prose(paragraph)
    paragraph = ""
    opening = ".PP"
}

function code(text) {
    if (!in_code)
        print ".PP\n.RS 4\n.EX"
    in_code = 1
    print "\\&" literal(text)
}

function end_code() {
    if (in_code)
        print ".EE\n.RE"
    in_code = 0
}

function split_row(line, cells,    count, i) {
    count = split(replace(line, "\\|", "\001"), cells, / *\| */)
    for (i = 2; i < count; i++)
        cells[i] = replace(cells[i], "\001", "|")
    return count - 1
}

# A row becomes a tagged paragraph. With more than two columns, each cell is named by its column.
function row(line,    cells, last, i, first) {
    last = split_row(line, cells)
    print ".TP\n" prose(cells[2])
    first = 1
    for (i = 3; i <= last; i++) {
        if (cells[i] == "")
            continue
        print (first ? "" : ".br\n") prose((last > 3 ? columns[i] ": " : "") cells[i])
        first = 0
    }
}

BEGIN {
    print ".\\\" -*- coding: UTF-8 -*-"
    print ".TH " toupper(name) " " section " \"\" \"lzbox " version "\"\n.nh\n.ad l"
    print ".SH NAME\n" literal(name) " \\- " summary
    flush()
}

/^```/ { flush(); end_code(); fenced = !fenced; next }
fenced { code($0); next }
/^    / && paragraph == "" { code(substr($0, 5)); next }
{ end_code() }
/^$/ { flush(); in_table = 0; next }
/^###+ / { flush(); print ".SS " prose(substr($0, index($0, " ") + 1)); next }
/^#/ { flush(); print ".SH " (NR == 1 ? "DESCRIPTION" : toupper(replace(substr($0, index($0, " ") + 1), "`", ""))); next }
/^\|---/ { next }
/^\|/ { flush(); if (in_table) row($0); else split_row($0, columns); in_table = 1; next }
/^- / { flush(); opening = ".IP \\(bu 2"; paragraph = substr($0, 3); next }
{ sub(/^ +/, ""); paragraph = paragraph (paragraph == "" ? "" : " ") $0 }

END {
    flush()
    end_code()
    print ".SH SEE ALSO\n" literal(see_also)
}
