# make and a C or C++ compiler in the working folder, with no network. What is built there may be run.
version: 1
include: [workspace]
files:
  # git would later run a planted hook outside the sandbox.
  readonly: ["${CWD}/**/.git"]
  # `git describe --dirty` tries to refresh the index, and does without.
  quiet: ["${CWD}/**/.git/**/index.lock"]
  read: ["~/.config/go/env"]
  # The go command would count its own use there. It does without where it finds no folder.
  redirect: {"~/.config/go/telemetry": /dev/null/telemetry}
env:
  set:
    GIT_OPTIONAL_LOCKS: "0"
    # Go builds nothing without a cache that it can write.
    GOCACHE: ${BUILD_TMP}/go-build
expect:
  allow:
    - write ${CWD}/main.o
    - exec ${CWD}/a.out
    - exec /usr/bin/make
    - read /usr/include/stdio.h
    - read ${CWD}/.git/HEAD
    - read ~/.gitconfig
  deny:
    - write ${CWD}/.git/hooks/pre-commit
    - write ${CWD}/vendor/library/.git/config
    - write ~/.gitconfig
    - write /usr/local/bin/tool
    - read ~/.ssh/id_ed25519
    - connect tcp:192.0.2.1:443
