"""Builds strings of 1.2 MB piece by piece, which CPython does with a realloc for each piece."""


def build_text():
    text = ""
    for _ in range(120000):
        text += "0123456789"
    return len(text)


print(sum(build_text() for _ in range(120)))
