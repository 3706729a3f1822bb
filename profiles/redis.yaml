# Debian's redis-server with its stock configuration, started as the user redis.
# For another data folder or port, pass --set DATA=FOLDER or --set PORT=NUMBER.
version: 1
include: [base, systemd]
vars:
  DATA: /var/lib/redis
  PORT: "6379"
files:
  read:
    - /etc/redis
    # What it checks at start, to warn of a slow setting.
    - /proc/sys/net/core/somaxconn
    - /sys/devices/system/clocksource
  write:
    - ${DATA}
    - /var/log/redis
    - /run/redis
network:
  bind: ["tcp:127.0.0.1:${PORT}", "tcp:[::1]:${PORT}"]
expect:
  allow: ["read /etc/redis/redis.conf", "write ${DATA}/dump.rdb", "bind tcp:127.0.0.1:${PORT}"]
  deny:
    # Where a client could aim CONFIG SET dir, or REPLICAOF.
    - write /var/spool/cron/crontabs/root
    - write /etc/redis/redis.conf
    - connect tcp:192.0.2.1:6379
    - bind tcp:*:${PORT}
    - exec /bin/sh
