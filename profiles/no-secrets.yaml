# An include that keeps the usual credentials closed, even where a rule allows the whole home folder.
version: 1
files:
  deny: ["~/.ssh", "~/.gnupg", "~/.aws", "~/.netrc", "~/.git-credentials"]
expect:
  deny: ["read ~/.ssh/id_ed25519", "write ~/.ssh/authorized_keys"]
