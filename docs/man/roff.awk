# What the writers of man pages share. Each takes a template as `page`, and puts what it makes of its
# input in the place of the template's line @BODY@.

function replace(text, old, new,    at, done) {
    while ((at = index(text, old)) > 0) {
        done = done substr(text, 1, at - 1) new
        text = substr(text, at + length(old))
    }
    return done text
}

function trim(text) {
    gsub(/^ +| +$/, "", text)
    return text
}

# Options and examples must come out as they are typed, with no typographer's dashes or quotes.
function plain(text) {
    text = replace(text, "\\", "\\e")
    text = replace(text, "-", "\\-")
    text = replace(text, "'", "\\(aq")
    text = replace(text, "`", "\\(ga")
    text = replace(text, "^", "\\(ha")
    text = replace(text, "~", "\\(ti")
    return (text ~ /^\./ ? "\\&" : "") text
}

# The same, with `code` in bold.
function prose(text,    parts, count, i, done) {
    count = split(text, parts, "`")
    for (i = 1; i <= count; i++)
        done = done (i % 2 ? plain(parts[i]) : "\\fB" plain(parts[i]) "\\fR")
    return done
}

function entry(term, meaning) {
    print ".TP\n\\fB" plain(term) "\\fR"
    if (meaning != "")
        print prose(meaning)
}

function copy_template(    line) {
    while ((getline line < page) > 0 && line != "@BODY@")
        print replace(line, "@VERSION@", version)
}

BEGIN { copy_template() }
