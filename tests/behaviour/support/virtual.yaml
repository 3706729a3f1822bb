# The same with hidden names and a redirect, under which the monitor looks up every path itself.
version: 1
include: [./confined.yaml]
files:
  hide_metadata: true
  list: [/missing, /tmp/missing/file]  # a hidden name would give EACCES in place of ENOENT
  redirect: {/etc/lzbox-test-redirected: /etc/passwd}
