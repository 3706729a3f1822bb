# What build and git share: the system's programs, writing and running anything in the working folder, and private
# temporary folders. It does not protect .git, so start from one of those two.
version: 1
include: [base, no-secrets]
vars:
  # No other rule can name this folder, so it stays private and writable where the real /tmp has been allowed.
  BUILD_TMP: /run/lzbox-tmp
files:
  read:
    - /usr/include
    - /usr/local/include
    - /etc/ld.so.conf
    - /etc/ld.so.conf.d
    - /etc/debian_version
    # git's configuration. The rest of ~/.config/git may hold passwords.
    - /etc/gitconfig
    - /etc/gitattributes
    - ~/.gitconfig
    - ~/.gitignore
    - ~/.gitignore_global
    - ~/.config/git/config
    - ~/.config/git/ignore
    - ~/.config/git/attributes
  # clang looks there for GPU toolkits.
  list: [/opt]
  write: ["${CWD}"]
  # For a run from the home folder: git would later run the commands that these name.
  readonly: ["~/.gitconfig", "~/.config/git"]
  exec:
    - ${CWD}
    - ${BUILD_TMP}
    - /bin
    - /usr/bin
    - /usr/local/bin
    - /usr/lib/gcc
    - /usr/libexec/gcc
    - /usr/lib/llvm-*
    - /usr/lib/git-core
    - /usr/libexec/git-core
  private: ["${BUILD_TMP}", /tmp, /dev/shm]
env:
  keep: [CC, CXX, CFLAGS, CXXFLAGS, CPPFLAGS, LDFLAGS, MAKEFLAGS, SOURCE_DATE_EPOCH]
  set: {TMPDIR: "${BUILD_TMP}"}
expect:
  allow: ["write ${CWD}/main.o", "write ${BUILD_TMP}/a.s", "exec ${BUILD_TMP}/a.out", "read /etc/gitconfig"]
  deny: ["write ~/.config/lzbox/profiles/build.yaml", "read ~/.ssh/id_ed25519", "connect tcp:192.0.2.1:443"]
