// Workers that each get hot, and children started in each of node's ways.
const { execFileSync, fork } = require("child_process");
const { once } = require("events");
const { Worker, isMainThread, parentPort, workerData } = require("worker_threads");

function sumBelow(limit) {
    let sum = 0;
    for (let i = 0; i < limit; i++) sum += i;
    return sum;
}

async function main() {
    const workers = [1, 2, 3].map((n) => once(new Worker(__filename, { workerData: n * 1e6 }), "message"));
    console.log((await Promise.all(workers)).join());
    console.log(execFileSync("tr", ["a-z", "A-Z"], { input: "piped" }).toString());
    const child = fork(__filename);
    child.send(100);
    console.log((await once(child, "message"))[0]);
    child.kill();
    console.log(...(await once(child, "exit")));
}

if (!isMainThread) parentPort.postMessage(sumBelow(workerData));
else if (process.send) process.on("message", (limit) => process.send(sumBelow(limit)));
else main();
