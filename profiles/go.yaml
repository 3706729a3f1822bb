# The go command in the working folder. Name the module proxy and the checksum database with --connect tcp:HOST:443.
version: 1
include: [packages]
vars:
  GOROOT: ${env:GOROOT:-/usr/local/go}
files:
  read:
    # A release that was unpacked in the home folder. ~/go/pkg/mod, with other projects' modules, stays closed.
    - ~/go/go.env
    - ~/go/VERSION
    - ~/go/src
    - ~/go/lib
    - ~/go/pkg/include
  exec: ["${GOROOT}", "/usr/lib/go-*", "~/sdk/go*", "~/.go", "~/.local/go", "~/go/bin", "~/go/pkg/tool"]
env:
  # GO* would also keep GOOGLE_API_KEY.
  keep: [GOROOT, GOFLAGS, GOOS, GOARCH, GOAMD64, GOPROXY, GOPRIVATE, "GONO*", GOSUMDB, GOINSECURE, GOTOOLCHAIN, GOWORK,
         GOEXPERIMENT, GODEBUG, GOMAXPROCS, GO111MODULE, "CGO_*"]
  set: {GOPATH: "${CACHE}/go", GOMODCACHE: "${CACHE}/go/pkg/mod", GOCACHE: "${CACHE}/go-build"}
expect:
  allow: ["exec ${GOROOT}/bin/go", "write ${CACHE}/go/pkg/mod/library/main.go", "read ~/.config/go/env"]
  deny:
    - write ~/go/pkg/mod/library/main.go
    - write ~/.cache/go-build/00
    - write ${CWD}/.git/hooks/pre-commit
    - write /usr/local/bin/tool
    - connect tcp:192.0.2.1:443
