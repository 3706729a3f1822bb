# An include for looking up host names. Any name server may be asked, so queries can carry data out.
version: 1
files:
  read: [/etc/hosts, /etc/host.conf, /etc/resolv.conf, /etc/gai.conf, /etc/services, /etc/protocols]
network:
  connect:
    - udp:*:53
    - tcp:*:53
    # getaddrinfo asks the kernel which addresses this machine has.
    - family:netlink
expect:
  allow: ["read /etc/hosts", "read /etc/resolv.conf", "connect udp:127.0.0.53:53", "connect tcp:[::1]:53"]
  deny: ["write /etc/hosts", "connect tcp:127.0.0.1:443", "bind udp:*:53"]
