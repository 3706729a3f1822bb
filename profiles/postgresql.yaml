# Debian's PostgreSQL server, started as the user postgres, on loopback and its Unix socket.
# For another data folder, socket folder or port, pass --set DATA=FOLDER, --set SOCKETS=FOLDER or --set PORT=NUMBER.
version: 1
include: [base, systemd]
vars:
  DATA: /var/lib/postgresql
  SOCKETS: /run/postgresql
  PORT: "5432"
files:
  read:
    - /etc/postgresql
    - /etc/postgresql-common
    # Debian's stock configuration turns TLS on, with this pair.
    - /etc/ssl/certs/ssl-cert-snakeoil.pem
    - /etc/ssl/private/ssl-cert-snakeoil.key
  write: ["${DATA}", "${SOCKETS}", /var/log/postgresql]
  # Parallel queries share memory there.
  private: [/dev/shm]
network:
  bind: ["tcp:127.0.0.1:${PORT}", "tcp:[::1]:${PORT}", "unix:${SOCKETS}"]
  # To resolve listen_addresses, which is "localhost".
  connect: [resolver]
env:
  keep: [PGDATA, PGPORT]
expect:
  allow: ["write ${DATA}/15/main/base/1/1259", "bind tcp:127.0.0.1:${PORT}", "bind unix:${SOCKETS}/.s.PGSQL.${PORT}"]
  deny:
    # Where a superuser could aim COPY.
    - exec /bin/sh
    - write /etc/postgresql/15/main/pg_hba.conf
    - connect tcp:192.0.2.1:5432
    - bind tcp:*:${PORT}
