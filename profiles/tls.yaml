# An include for checking a server's certificate. It allows no private key and no address.
version: 1
files:
  read:
    - /etc/ssl/certs
    - /etc/ssl/openssl.cnf
    - /etc/gnutls
    # Where the links in /etc/ssl/certs lead.
    - /usr/share/ca-certificates
    - /usr/local/share/ca-certificates
    # Where an OpenSSL that is built into a program looks, as cargo's does.
    - /usr/local/ssl/*.cnf
    - /usr/local/ssl/cert.pem
    - /usr/local/ssl/certs
expect:
  allow: ["read /etc/ssl/certs/ca-certificates.crt"]
  deny: ["read /etc/ssl/private/server.key", "write /etc/ssl/certs/new.pem", "connect tcp:127.0.0.1:443"]
