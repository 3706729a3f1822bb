# make and a C or C++ compiler in the working folder, with no network. What is built there may be run.
version: 1
include: [base, no-secrets]
files:
  read: [/usr/include, /usr/local/include, /etc/ld.so.conf, /etc/ld.so.conf.d, /etc/debian_version]
  # clang looks there for GPU toolkits.
  list: [/opt]
  write: ["${CWD}"]
  exec: ["${CWD}", /bin, /usr/bin, /usr/local/bin, /usr/lib/gcc, /usr/libexec/gcc, "/usr/lib/llvm-*"]
  # git would later run a planted hook outside the sandbox.
  deny: ["${CWD}/.git"]
env:
  keep: [CC, CXX, CFLAGS, CXXFLAGS, CPPFLAGS, LDFLAGS, MAKEFLAGS, SOURCE_DATE_EPOCH]
  # So that /tmp, with other programs' files, can stay closed.
  set: {TMPDIR: "${CWD}"}
expect:
  allow: ["write ${CWD}/main.o", "exec ${CWD}/a.out", "exec /usr/bin/make", "read /usr/include/stdio.h"]
  deny:
    - write ${CWD}/.git/hooks/pre-commit
    - write /usr/local/bin/tool
    - read ~/.ssh/id_ed25519
    - connect tcp:192.0.2.1:443
