// Fills V8's heap with objects and malloc's with buffers. Writes what V8 says it has resident to the file `arenas`.
const fs = require("fs"), v8 = require("v8"), zlib = require("zlib");

globalThis.rows = Array.from({length: 300000}, (_, n) => ({id: n, name: `row ${n}`, tags: [n % 7, n % 11]}));
globalThis.buffers = Array.from({length: 400}, (_, n) => Buffer.alloc(64 << 10, n % 255 + 1));
zlib.gzip(JSON.stringify(rows.slice(0, 20000)), () => {
    gc();
    fs.writeFileSync("arenas", `${v8.getHeapStatistics().total_physical_size}`);
    fs.writeSync(1, `${process.pid}\n`);
    fs.readSync(0, Buffer.alloc(1));
});
