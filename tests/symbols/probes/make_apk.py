"""make_apk.py APK NAME FILE [deflate]: an archive in which FILE is stored on a page boundary, as zipalign leaves it."""

import pathlib
import struct
import sys
import zipfile

PAGE, HEADER, ALIGNMENT_FIELD = 16384, 30, 0xD935

path, name, source = sys.argv[1:4]
with open(path, "wb") as file, zipfile.ZipFile(file, "w") as apk:
    apk.writestr("classes.dex", "dex\n" * 999, zipfile.ZIP_DEFLATED)
    apk.writestr(name + ".txt", "a longer name")
    entry = zipfile.ZipInfo(name)
    padding = -(file.tell() + HEADER + len(name) + 4) % PAGE
    entry.extra = struct.pack("<HH", ALIGNMENT_FIELD, padding) + bytes(padding)
    apk.writestr(entry, pathlib.Path(source).read_bytes(), zipfile.ZIP_DEFLATED if sys.argv[4:] else zipfile.ZIP_STORED)
    entry.extra = b""  # the directory does not repeat the padding
    apk.comment = b"the end record need not be the last thing in the file"
