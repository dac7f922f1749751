# shellcheck shell=bash
# Each command substitution forks a shell, which runs a builtin and exits.
length=0
for ((i = 0; i < 1200; i++)); do
    word=$(printf %x $i)
    length=$((length + ${#word}))
done
echo $length
