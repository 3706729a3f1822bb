# cargo in the working folder, from rustup or from the system. Name the registry's hosts with --connect tcp:HOST:443.
version: 1
include: [packages]
files:
  # In its home in the cache, cargo finds the user's configuration but no token.
  redirect:
    ${CACHE}/cargo/config.toml: ${CARGO_HOME}/config.toml
    ${CACHE}/cargo/config: ${CARGO_HOME}/config
  readonly: ["${CARGO_HOME}/config.toml", "${CARGO_HOME}/config"]
env:
  # These patterns leave out CARGO_REGISTRY_TOKEN and CARGO_REGISTRIES_NAME_TOKEN.
  keep:
    - RUST*
    - CARGO_BUILD_*
    - CARGO_HTTP_*
    - CARGO_INCREMENTAL
    - CARGO_NET_*
    - CARGO_PROFILE_*
    - CARGO_REGISTRIES_*_INDEX
    - CARGO_TARGET_*
    - CARGO_TERM_*
expect:
  allow: ["exec ${CWD}/target/debug/tool", "exec ${CARGO_HOME}/bin/cargo", "read ${CARGO_HOME}/config.toml"]
  deny:
    - write ${CARGO_HOME}/config.toml
    - write ${CARGO_HOME}/registry/src/lib.rs
    - write ${CWD}/.git/hooks/pre-commit
    - write /usr/local/bin/tool
    - connect tcp:192.0.2.1:443
