# For an ordinary user: as root, nginx needs capabilities to change its user.
version: 1
include: [base]
vars: {PORT: 8443}
files:
  read: [.] # key.pem is denied all the same
  write: [./run]
network:
  bind: ["tcp:127.0.0.1:${PORT}"]
env:
  set: {OPENSSL_CONF: ./openssl.cnf}
domains:
  tls: {library: ./key.so, secrets: {key: ./key.pem}, files: {}, network: {}}
expect:
  deny: ["read ./key.pem"]
