# An include for a tool that fetches from hosts which the user names with --connect. It allows no address itself.
version: 1
include: [tls, no-credentials]
vars:
  # Packages have files named .env too, and must be unpacked in caches and temporary folders.
  PROJECTS: ${CWD}
files:
  read: ["${env:SSL_CERT_FILE:-/etc/ssl/certs}"]
  # curl, pip and Go look for a password there before each request.
  quiet: ["~/.netrc"]
network:
  connect: [resolver]
env:
  keep: [http_proxy, https_proxy, no_proxy, HTTP_PROXY, HTTPS_PROXY, NO_PROXY, SSL_CERT_FILE, CI]
expect:
  allow: ["read /etc/ssl/certs/ca-certificates.crt"]
  deny: ["read ~/.netrc", "connect tcp:192.0.2.1:443", "connect udp:192.0.2.1:53"]
