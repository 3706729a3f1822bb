# An include for a service that systemd runs: readiness and watchdog messages, socket activation, and the journal.
version: 1
network:
  connect:
    # Where lzbox's own environment says that systemd listens.
    - unix:${NOTIFY_SOCKET}
    - unix:/run/systemd/journal/socket
    - unix:/run/systemd/journal/stdout
    - unix:/dev/log
env:
  keep:
    - NOTIFY_SOCKET
    - "WATCHDOG_*"
    # Activated sockets are inherited, and so need no bind rule.
    - "LISTEN_*"
    - INVOCATION_ID
    - JOURNAL_STREAM
    - SYSTEMD_EXEC_PID
    - MAINPID
    # Only the names: the folders need file rules.
    - RUNTIME_DIRECTORY
    - STATE_DIRECTORY
    - CACHE_DIRECTORY
    - LOGS_DIRECTORY
    - CONFIGURATION_DIRECTORY
    - CREDENTIALS_DIRECTORY
expect:
  allow: ["connect unix:${NOTIFY_SOCKET}", "connect unix:/run/systemd/journal/socket"]
  deny: ["connect unix:/run/systemd/private", "connect unix:/run/dbus/system_bus_socket"]
