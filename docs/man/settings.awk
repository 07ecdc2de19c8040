# Turns the table of `seulad --reference` into a list of options.

BEGIN { FS = " ?[|] ?" }

/^[|] `--/ {
    entry(replace($2, "`", ""), $5 ".")
    print ".br\n" ($4 == "" ? "" : "Default: " plain($4) ". ") "Variable: " prose($3) "."
}

END { copy_template() }
