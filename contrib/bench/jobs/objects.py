"""Sends many small objects through JSON and back."""
import json

rows = [{"id": i, "name": "item%d" % i, "tags": [str(i % 7), str(i % 13)], "w": i * 0.5} for i in range(150000)]
for _ in range(2):
    rows = json.loads(json.dumps(rows))
print(len(rows))
