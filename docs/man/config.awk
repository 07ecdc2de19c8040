# Turns the table of `seulad --reference` into a config file, with every setting in a comment.

BEGIN { FS = " ?[|] ?" }

/^[|] `--/ && !/^[|] `--(config|data) / {
    split(replace(substr($2, 4), "`", ""), words, " ")
    print "\n## " replace($5, "`", "") "."
    print "#" words[1] " = " ($4 == "" ? words[2] : $4)
}
