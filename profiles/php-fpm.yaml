# Debian's PHP-FPM with its stock pool, started as root. For another web root, pass --set ROOT=FOLDER.
# Add an application's upload folder with --write, and its database with --connect.
version: 1
include: [base, systemd]
vars:
  ROOT: /var/www
files:
  read: [/etc/php, "${ROOT}"]
  write: [/run/php, "/var/log/php*-fpm.log", /var/lib/php/sessions]
  # For uploads on their way in, and the lock of the opcode cache.
  private: [/tmp]
network:
  bind: ["unix:/run/php"]
  # The master tries its socket, to see whether another master has it.
  connect: ["unix:/run/php"]
# The master hands its socket to www-data, runs its workers as that user, and signals them.
capabilities: [setuid, setgid, chown, dac_override, kill]
expect:
  allow: ["read ${ROOT}/index.php", "write /var/lib/php/sessions/sess_1", "bind unix:/run/php/php8.2-fpm.sock"]
  deny: ["write ${ROOT}/index.php", "read /etc/shadow", "exec /bin/sh", "connect tcp:192.0.2.1:80"]
