# shellcheck shell=bash
# Checks the links of Markdown pages.

# anchors FILE: those of its headings, as GitHub makes them.
anchors() {
    sed -n 's/^#\+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

# broken_links PAGE...
broken_links() {
    local page link file
    for page; do
        while read -r link; do
            file=$(dirname "$page")/${link%%#*}
            [[ $link != '#'* ]] || file=$page
            [[ -e $file && ($link != *'#'* || $'\n'$(anchors "$file")$'\n' = *$'\n'${link#*#}$'\n'*) ]] || echo "${page##*/}: $link"
        done < <(grep -oP '\]\(\K(?!https?:)[^)\s]+(?=\))' "$page")
    done
}
