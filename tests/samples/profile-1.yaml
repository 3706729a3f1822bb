# A profile of version 1, with each key and each form of rule of that version. It must keep its meaning as it is.
version: 1
include: [base, no-secrets]
vars: {SITE: &site site, LOGS: "${CWD}/logs"}
files:
  read: [*site, "~/notes", 'odd/\*', 'odd/\x41', "docs/[a-c]?.txt", /etc/sample.conf]
  write: ${LOGS}
  exec: [tools]
  list: [index]
  deny: ["${CWD}/${SITE}/**/.git", "**/*.key"]
  redirect: {/etc/sample.conf: ./sample.conf}
  hide_metadata: true
network:
  bind: ["tcp:*:80", "tcp:[::1]:8000-8099"]
  connect: ["udp:127.0.0.0/24:5300", "tcp:127.0.0.1:*", "unix:${CWD}/app.sock", "unix:@app*", "family:netlink"]
env: {keep: ["APP_*"], set: {TZ: UTC, PRICE: "$${5}"}}
capabilities: [CAP_CHOWN, setuid]
jit: false
signal_outside: false
landlock: true
on_violation: deny
syscalls:
  allow: ["@io", "@files", "@metadata", "@network", "@memory", "@process", "@signals", "@wait", "@time", "@info",
          "@identity", "@resources"]
  deny: ["@ipc", "@admin", sched_yield]
limits: {open_files: 200, memory: 64G, processes: 4000, cpu_seconds: 600, file_size: 1M}
expect:
  allow: ["read site/a/index.html", "read ~/notes/a", "read docs/b1.txt", "read odd/A", "write logs/a",
          "exec tools/run", "list index", "bind tcp:127.0.0.1:80", "bind tcp:[::1]:8050",
          "connect udp:127.0.0.9:5300", "connect tcp:127.0.0.1:9", "connect unix:@app1"]
  deny: ["write site/a", "read site/a/.git/config", "read logs/a.key", "read docs/d1.txt", "read odd/B",
         "read index/a", "exec site/a", "read ~/.ssh/id_ed25519", "bind tcp:127.0.0.1:81", "bind tcp:[::1]:8100",
         "connect udp:127.0.1.1:5300", "connect unix:@other"]
