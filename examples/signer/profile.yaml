version: 1
include: [base]
vars: {PORT: 7025}
files:
  read: [.] # the seed is denied all the same
network:
  bind: ["tcp:127.0.0.1:${PORT}"]
domains:
  signer: {library: ./signer.so, secrets: {seed: ./seed.bin}}
expect:
  deny: ["read ./seed.bin"]
