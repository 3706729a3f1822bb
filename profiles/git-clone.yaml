# git clone and git init below the working folder. Name the server with --connect tcp:HOST:443.
# They write a repository's configuration, which can name commands. For a repository that exists, use the profile git.
version: 1
include: [workspace, downloads]
vars:
  # A checkout has to write every tracked file, so .env and its kin are not hidden in the working folder.
  PROJECTS: ~/.config
files:
  read: ["${env:GIT_SSL_CAINFO:-/etc/ssl/certs}"]
  readonly: ["${CWD}/**/.git/hooks", "${CWD}/**/.git/modules/**/hooks"]
env:
  keep: [GIT_SSL_CAINFO]
  # The default template has a folder of sample hooks.
  set: {GIT_TEMPLATE_DIR: ""}
expect:
  allow: ["write ${CWD}/project/.git/config", "write ${CWD}/project/.npmrc"]
  deny: ["write ${CWD}/project/.git/hooks/post-checkout", "read ~/.ssh/id_ed25519", "connect tcp:192.0.2.1:443"]
