# What any ordinary program needs to start, and nothing private.
version: 1
files:
  read:
    # System libraries and data.
    - /lib
    - /lib64
    - /usr/lib
    - /usr/lib32
    - /usr/lib64
    - /usr/libexec
    - /usr/share
    - /usr/local/lib
    - /usr/local/share
    - /etc/ld.so.cache
    - /etc/ld.so.preload
    - /etc/os-release
    # Security policies. Most programs that cannot read theirs go on without its restrictions.
    - /etc/ssl/openssl.cnf
    - /etc/gnutls/config
    - /etc/gcrypt
    - /etc/crypto-policies
    - /etc/ImageMagick-6
    - /etc/ImageMagick-7
    - /etc/java-*/security
    - /etc/texmf/web2c
    # Locale, time zone and terminal types.
    - /etc/locale.alias
    - /etc/localtime
    - /etc/timezone
    - /etc/terminfo
    - /etc/inputrc
    # User and group names. libnss-systemd lists the folder in /run to find its sources.
    - /etc/nsswitch.conf
    - /etc/passwd
    - /etc/group
    - /run/systemd/userdb
    # What C libraries and language runtimes ask about the process and the machine.
    - /proc/self
    - /proc/cpuinfo
    - /proc/filesystems
    - /proc/meminfo
    - /proc/stat
    - /proc/sys/kernel/cap_last_cap
    - /proc/sys/kernel/ngroups_max
    - /proc/sys/kernel/osrelease
    - /proc/sys/kernel/random/boot_id
    - /proc/sys/vm/overcommit_memory
    - /sys/devices/system/cpu
    - /sys/kernel/mm/transparent_hugepage
    # The limits of the control group, by which Go, the JVM and V8 size their heaps and their thread pools.
    - /proc/cgroups
    - /sys/fs/cgroup/**/cpu.*
    - /sys/fs/cgroup/**/cpuset.*
    - /sys/fs/cgroup/**/memory.*
    - /sys/fs/cgroup/**/pids.*
    - /sys/fs/cgroup/**/cgroup.controllers
    - /sys/kernel/mm/hugepages
    - /dev/random
    - /dev/urandom
  write:
    - /dev/null
    - /dev/zero
    - /dev/full
    # The process's own terminal. /dev/pts would also hand over the user's others.
    - /dev/tty
  # The JVM asks for fuller core dumps, of which a sandbox has none.
  quiet: /proc/self/coredump_filter
network:
  # The one source of user names that a stock systemd has. Its other sockets can give root password hashes, and
  # nscd's would look up host names; without them glibc reads the files.
  connect: unix:/run/systemd/userdb/io.systemd.DynamicUser
env:
  keep: [PATH, HOME, USER, LOGNAME, TERM, COLORTERM, NO_COLOR, TZ, LANG, LANGUAGE, "LC_*"]
