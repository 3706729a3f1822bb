# Debian's Python 3 on the files of the working folder, which it may only read.
# Add what a script needs beyond that with --write and --connect, or in a profile that includes this one.
version: 1
include: [base, no-secrets]
files:
  read:
    - ${CWD}
    - /etc/python3*
    - /etc/mime.types
    - "~/.local/lib/python3*"
  # For sys.executable.
  exec: [/usr/bin/python3, "/usr/bin/python3.*"]
  # For the shared memory and the sockets of multiprocessing.
  private: [/tmp, /dev/shm]
  # Its semaphores, and the names under which glibc first makes them, where another rule keeps the real /dev/shm.
  write: ["/dev/shm/sem.mp-*", "/dev/shm/sem.??????"]
env:
  keep: ["PYTHON*", VIRTUAL_ENV]
  # Else each import of a module of yours would be a denied write.
  set: {PYTHONDONTWRITEBYTECODE: "1"}
expect:
  allow: ["read ${CWD}/main.py", "exec /usr/bin/python3", "write /dev/shm/psm_1"]
  deny: ["write ${CWD}/main.py", "read ~/.ssh/id_ed25519", "exec /bin/sh", "connect tcp:192.0.2.1:443"]
