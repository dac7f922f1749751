"""Four threads index and parse some tens of MiB. Writes the size of Python's own arenas to the file `arenas`."""
import json
import os
import re
import sys
import threading

kept, done, leave = [], threading.Barrier(5), threading.Event()


def work(seed):
    kept.append({f"{seed}:{n}": "text" * (n % 400) for n in range(15000)})
    kept.append(json.loads(json.dumps([{"id": n, "tags": [str(n)]} for n in range(15000)])))
    kept.append(json.loads("[" * 800 + "]" * 800))  # deep in the C stack
    done.wait()
    leave.wait()


for seed in range(4):
    threading.Thread(target=work, args=(seed,)).start()
done.wait()

with open("arenas", "w+") as file:
    os.dup2(file.fileno(), 2)
    sys._debugmallocstats()
    os.dup2(1, 2)
    file.seek(0)
    size = re.search(r"bytes/arena *= *([\d,]+)", file.read())[1].replace(",", "")
with open("arenas", "w") as file:
    file.write(size)

print(os.getpid(), flush=True)
sys.stdin.read()
leave.set()
