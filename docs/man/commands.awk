# Turns the --help of commands into sections. Each begins at its line "usage: PROGRAM COMMAND ...".

function enter(new) {
    if (new != mode && mode == "example")
        print ".EE\n.RE"
    if (new != mode && new == "example")
        print ".PP\n.RS 4\n.EX"
    if (new != mode && new == "prose")
        print ".PP"
    mode = new
}

/^[Uu]sage: / {
    enter("usage")
    for (i = 3; $i ~ /^[a-z][a-z-]*$/; i++)
        continue
    for (title = $2 " " $(j = 3); ++j < i;)
        title = title " " $j
    print ".SS " plain(title) "\n\\fB" plain(substr($0, length("usage: ") + 1)) "\\fR"
    next
}

/^$/ { enter(""); next }

/^ / && mode == "usage" { print "\\fB" plain(trim($0)) "\\fR"; next }

/^  --/ {
    enter("option")
    row = trim($0)
    gap = index(row "  ", "  ")
    entry(substr(row, 1, gap - 1), trim(substr(row, gap)))
    next
}

/^ / && mode == "option" { print prose(trim($0)); next }

/^ / { enter("example"); print plain(substr($0, 3)); next }

{ enter("prose"); print prose($0) }

END { enter(""); copy_template() }
