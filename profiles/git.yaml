# git and its hooks, from the top of a repository. To fetch or push, name the server with --connect tcp:HOST:443.
version: 1
include: [workspace, downloads]
files:
  read: [/etc/vim, /etc/nanorc, /etc/perl, /etc/python3*, /etc/mailname, "${env:GIT_SSL_CAINFO:-/etc/ssl/certs}"]
  # Each of these can name a command that git would later run outside the sandbox, or lead git to a file that does.
  readonly:
    - ${CWD}/.git/hooks
    - ${CWD}/.git/config
    - ${CWD}/.git/**/config.worktree
    - ${CWD}/.git/**/commondir
    - ${CWD}/.git/modules/**/hooks
    - ${CWD}/.git/modules/**/config
    - ${CWD}/*/**/.git
env:
  keep: ["GIT_AUTHOR_*", "GIT_COMMITTER_*", GIT_EDITOR, GIT_PAGER, GIT_SSL_CAINFO, EDITOR, VISUAL, PAGER, EMAIL]
expect:
  allow: ["write ${CWD}/.git/index", "write ${CWD}/.git/refs/heads/config", "exec ${CWD}/.git/hooks/pre-commit"]
  deny:
    - write ${CWD}/.git/hooks/pre-commit
    - write ${CWD}/.git/config
    - write ${CWD}/library/.git
    - write ~/.gitconfig
    - read ~/.git-credentials
    - connect tcp:192.0.2.1:443
