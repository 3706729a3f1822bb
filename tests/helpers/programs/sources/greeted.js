// For each line of input, which is a host name, prints the greeting at its port 8080, or "failed".
// With the argument "c-ares" it uses node's own resolver, and else the C library's.
const dns = require("dns");
const net = require("net");

const greet = (host) =>
  net.connect(8080, host).on("data", (data) => process.stdout.write(data)).on("error", () => console.log("failed"));

require("readline").createInterface({ input: process.stdin }).on("line", (host) => {
  if (process.argv[2] !== "c-ares") return greet(host);
  dns.resolve4(host, (error, addresses) => (error ? console.log("failed") : greet(addresses[0])));
});
