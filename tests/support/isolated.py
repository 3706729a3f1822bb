"""Runs other projects' test suites where they can reach only their own processes and sockets."""

import sandbox
import unconfined

NAMESPACES = ["--net", "--ipc", "--pid", "--mount-proc", "--kill-child"]
# The shell stays as process 1, to which the kernel would not deliver the suite's signals.
SET_UP = 'ip link set lo up && mount -t tmpfs -o size=256m tmpfs /dev/shm && "$@"; exit'


def run(command, folder, timeout):
    """Runs `command` in `folder` as the ordinary user, in a network that has only loopback."""
    user = sandbox.ordinary_user()
    sandbox.give_to_user(folder)
    if sandbox.IS_ROOT:
        enter, leave = [], [f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups"]
    else:
        enter, leave = ["--map-current-user", "--keep-caps"], ["--inh-caps=-all", "--ambient-caps=-all"]
    words = ["unshare", *enter, *NAMESPACES, "sh", "-c", SET_UP, "-", "setpriv", *leave, *command]
    environment = {**unconfined.ENVIRONMENT, "HOME": str(folder), "TMPDIR": str(folder)}
    return sandbox.run(words, cwd=folder, env=environment, timeout=timeout, errors="replace")
