# Turns seula.h into sections. A comment that stands alone heads one, and any other describes the
# declarations below it.

function write_comment(    i, line, gap) {
    for (i = 1; i <= comment_count; i++) {
        line = comment[i]
        gap = index(trim(line), "  ")
        if (line == "")
            print ".sp"
        else if (line ~ /^- /)
            print ".IP \\(bu 2\n" prose(substr(line, 3))
        else if (line ~ /^  [a-z]/ && gap > 0)
            entry(substr(trim(line), 1, gap - 1), trim(substr(trim(line), gap)))
        else
            print (line ~ /^For seula_/ ? ".PP\n" : "") prose(trim(line))
    }
    comment_count = 0
}

function write_heading(    stop) {
    stop = index(comment[1] ".", ".")
    print ".SS " plain(substr(comment[1], 1, stop - 1))
    if ((comment[1] = trim(substr(comment[1], stop + 1))) == "")
        comment_count = 0
    write_comment()
}

function end_paragraph() {
    if (has_declarations && comment_count > 0) {
        print ".RS 4"
        write_comment()
        print ".RE"
    } else if (comment_count > 0) {
        write_heading()
    }
    has_declarations = 0
}

function declare(text) {
    gsub(/ +/, " ", text)
    print (has_declarations++ ? ".br" : ".PP") "\n.in +8n\n.ti -8n\n\\fB" plain(text) "\\fR\n.in"
}

/^\/\*/ || in_comment {
    in_comment = $0 !~ /\*\/$/
    sub(/ ?\*\/$/, "")
    sub(/^(\/| )\* ?/, "")
    if (in_comment || $0 != "")
        comment[++comment_count] = $0
    next
}

/^#ifndef SEULA_H/ { write_comment() }

/^$/ { end_paragraph() }

/^    SEULA_[A-Z_]+ = / {
    at = index($0, "/*")
    entry($1, at ? substr($0, at + 3, length($0) - at - 5) : "")
}

/^#define SEULA_[A-Z_]+ [(0-9]/ { declare($0) }

/^SEULA_API / || declaration != "" {
    declaration = declaration $0
    if (/;$/) {
        declare(substr(declaration, length("SEULA_API ") + 1))
        declaration = ""
    }
}

END { end_paragraph(); copy_template() }
