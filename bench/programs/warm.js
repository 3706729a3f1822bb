// Prints the nanoseconds of the fastest batch. The early ones warm the JIT up.
const KEYS = 1000, STEPS = 100000, BATCHES = 100;

function batch() {
    const counts = new Map();
    for (let i = 0; i < STEPS; i++) {
        const key = "key" + (i % KEYS);
        counts.set(key, (counts.get(key) ?? 0) + 1);
    }
    return [...counts.keys()].sort().reduce((sum, key) => sum + counts.get(key), 0);
}

let fastest = Infinity;
for (let i = 0; i < BATCHES; i++) {
    const start = process.hrtime.bigint();
    if (batch() !== STEPS) throw new Error("wrong count");
    fastest = Math.min(fastest, Number(process.hrtime.bigint() - start));
}
console.log(fastest);
