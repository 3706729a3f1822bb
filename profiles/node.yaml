# Node.js on the files of the working folder, which it may only read.
# Add what a script needs beyond that with --write, --bind and --connect, or in a profile that includes this one.
version: 1
include: [base, no-secrets]
files:
  read:
    - ${CWD}
    # V8 sizes its heap by the limits of the control group.
    - /sys/fs/cgroup/**/memory.*
env:
  keep: ["NODE_*"]
expect:
  allow: ["read ${CWD}/node_modules/a/index.js"]
  deny: ["write ${CWD}/index.js", "read ~/.ssh/id_ed25519", "exec /bin/sh", "connect tcp:192.0.2.1:443"]
