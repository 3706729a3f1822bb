version: 1
include: [base]
vars: {ROOT: &root /var/www, LOGS: "${ROOT}/logs"}
files:
  read: [*root, "~/a b", '/c/\*']
  write: ${LOGS}
  exec: [/bin, ../tool]
  list: ["~"]
  deny: ["${ROOT}/**/.git", "**/*.[k-m]e?"]
  redirect: {/var/www/a: '/b\x0a'}
  hide_metadata: true
network:
  bind: ["tcp:*:80", "tcp:[::1]:8000-8099", any]
  connect: ["udp:192.0.2.0/24:53", "unix:/run/a.sock", "unix:@a*", "family:netlink"]
env: {keep: [PATH, "N*"], set: {TZ: UTC}}
capabilities: [setuid, all]
signal_outside: false
landlock: true
syscalls: {allow: ["@io", openat], deny: ["@ipc"]}
limits: {open_files: 64, memory: 2G}
on_violation: kill
expect: {allow: ["read ${ROOT}/a"], deny: ["write /a"]}
