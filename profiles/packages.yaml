# What the profiles of the package managers share: build, downloads, a cache, and servers that tests start.
version: 1
include: [build, downloads]
vars:
  # Each working folder has a cache of its own. An install script could leave code in a shared one, for other projects
  # and for runs outside the sandbox.
  CACHE: ~/.cache/lzbox/projects${CWD}/.cache
  PYENV_ROOT: ${env:PYENV_ROOT:-~/.pyenv}
  NVM_DIR: ${env:NVM_DIR:-~/.nvm}
  CARGO_HOME: ${env:CARGO_HOME:-~/.cargo}
  RUSTUP_HOME: ${env:RUSTUP_HOME:-~/.rustup}
files:
  read:
    - ~/.python-version
    - /etc/python3*
    - /etc/mime.types
    - /etc/services
    - /etc/protocols
    - /proc/sys/net/core/somaxconn
    - /proc/version
    - /proc/loadavg
    - /proc/uptime
  write: ["${CACHE}"]
  # The caches of runs outside the sandbox stay out of reach, even if another rule allows the home folder.
  readonly:
    - ~/.cache/pip
    - ~/.npm
    - ${CARGO_HOME}/registry
    - ${CARGO_HOME}/git
    - ~/go/pkg/mod
    - ~/.cache/go-build
    - ~/.m2
  exec:
    - ${CACHE}
    # A package of one language is often built with the tools of another.
    - ${PYENV_ROOT}
    - ~/.local/share/uv/python
    - ${NVM_DIR}/versions
    - ~/.local/share/fnm/node-versions
    - /usr/lib/node_modules
    - /usr/local/lib/node_modules
    - /usr/share/nodejs
    - /usr/lib/x86_64-linux-gnu/nodejs
    - ${CARGO_HOME}/bin
    - ${RUSTUP_HOME}
    - /usr/lib/rustlib
  # Python tries to save the bytecode of what it imports, and does without.
  quiet: ["**/__pycache__"]
network:
  # Ports that the kernel chooses, also when a test asks for a free one first and binds it later.
  bind: ["tcp:127.0.0.1:0", "tcp:[::1]:0", "tcp:127.0.0.1:32768-60999", "tcp:[::1]:32768-60999"]
  connect: ["tcp:self"]
env:
  keep: [PKG_CONFIG_PATH, "PYENV_*", RUSTUP_HOME, RUSTUP_TOOLCHAIN]
  set: {XDG_CACHE_HOME: "${CACHE}", CARGO_HOME: "${CACHE}/cargo"}
expect:
  allow: ["write ${CACHE}/file", "bind tcp:127.0.0.1:0"]
  deny: ["write ${CWD}/.git/config", "write ${CWD}/.env", "connect tcp:127.0.0.1:5432", "bind tcp:*:0"]
