# Python's venv, pip and pytest in the working folder. Name the index with --connect tcp:HOST:443.
version: 1
include: [packages]
files:
  read:
    - /etc/pip.conf
    - /etc/xdg/pip
    - ~/.local/lib/python3*
    - ${env:PIP_CERT:-/etc/ssl/certs}
    - ${env:REQUESTS_CA_BUNDLE:-/etc/ssl/certs}
  exec: ["~/.local/bin"]
  # pip looks for the name of the distribution there.
  list: [/etc]
env:
  keep: ["PYTHON*", "PIP_*", "PYTEST_*", VIRTUAL_ENV, REQUESTS_CA_BUNDLE]
  set: {PIP_CACHE_DIR: "${CACHE}/pip", PIP_DISABLE_PIP_VERSION_CHECK: "1"}
expect:
  allow: ["exec ${CWD}/.venv/bin/pip", "exec ${PYENV_ROOT}/shims/python3", "write ${CACHE}/pip/http"]
  deny:
    - write ~/.cache/pip/http
    - write ${CWD}/.git/hooks/pre-commit
    - write /usr/local/bin/tool
    - read ~/.ssh/id_ed25519
    - connect tcp:192.0.2.1:443
