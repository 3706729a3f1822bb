# Allows everything: for tracing and testing. Run as root, it hands over the machine.
version: 1
files:
  write: /
  exec: /
network:
  bind: any
  connect: any
env:
  keep: "*"
capabilities: all
signal_outside: true
