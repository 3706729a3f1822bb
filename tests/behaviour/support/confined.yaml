# The real profile under which the behaviour tests run too. It has rules of each kind, so that the monitor checks
# every name and address, and it allows all that the tests do. CMake sets TESTS to the folder of their programs.
version: 1
include: [base]
files:
  read: [/etc, /proc, /sys]
  write: ["/tmp/lzbox-test-*", /dev/shm, /dev/ptmx, /dev/pts]
  exec: ["/tmp/lzbox-test-*", /usr, "${TESTS}"]
  list: [/, /tmp, /dev]
  deny: ["/etc/**/*.key", /etc/shadow]
network:
  bind: &addresses ["tcp:127.0.0.0/8:*", "udp:127.0.0.0/8:*", "tcp:[::1]:*", "udp:[::1]:*",
                    "unix:/tmp/lzbox-test-*", "unix:@*"]
  connect: *addresses
env: {keep: "*"}
capabilities: all
