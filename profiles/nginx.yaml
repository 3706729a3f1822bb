# Debian's nginx with its stock configuration, started as root. For another web root, pass --set ROOT=FOLDER.
# For certificates or upstream servers, include this profile in one of your own.
version: 1
include: [base, systemd]
vars:
  ROOT: /var/www
files:
  read:
    - /etc/nginx
    - ${ROOT}
  write:
    - /var/log/nginx
    - /var/lib/nginx
    - /run/nginx.pid
network:
  bind: ["tcp:*:80", "tcp:*:443"]
# The master process opens logs that www-data owns, hands it the temporary folders, and runs its workers as it.
capabilities: [setuid, setgid, chown, dac_override, kill, net_bind_service]
# `nginx -s reload` signals the master, which runs in another sandbox. If you send signals from outside any
# sandbox, as systemd does, set this to false in your own profile.
signal_outside: true
expect:
  allow: ["read ${ROOT}/index.html", "write /var/log/nginx/access.log", "bind tcp:*:80"]
  deny: ["write ${ROOT}/index.html", "read /etc/shadow", "exec /bin/sh", "connect tcp:192.0.2.1:80"]
