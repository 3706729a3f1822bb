# npm, npx and the scripts of a project in the working folder. Name the registry with --connect tcp:HOST:443.
version: 1
include: [packages]
files:
  read: [/etc/npmrc, /usr/etc/npmrc, /usr/local/etc/npmrc, "${env:NODE_EXTRA_CA_CERTS:-/etc/ssl/certs}"]
  # Bundlers list each folder above the project, in search of node_modules. They see only names.
  list:
    - ${CWD}/..
    - ${CWD}/../..
    - ${CWD}/../../..
    - ${CWD}/../../../..
    - ${CWD}/../../../../..
    - ${CWD}/../../../../../..
    - ${CWD}/../../../../../../..
    - ${CWD}/../../../../../../../..
    - ${CWD}/../../../../../../../../..
    - ${CWD}/../../../../../../../../../..
  # A few packages hold such a file by mistake. npm warns that it cannot unpack it, and goes on.
  quiet: ["${CWD}/**/node_modules/**/.env*"]
env:
  # These patterns leave out NODE_AUTH_TOKEN, npm_config__auth and npm_config_//HOST/:_authToken.
  keep: [NODE_ENV, NODE_OPTIONS, NODE_PATH, NODE_EXTRA_CA_CERTS, "npm_config_[a-z]*", "NPM_CONFIG_[A-Z]*"]
  set: {npm_config_cache: "${CACHE}/npm", npm_config_update_notifier: "false"}
expect:
  allow: ["exec ${CWD}/node_modules/.bin/tool", "exec ${NVM_DIR}/versions/node/v20/bin/node", "write ${CACHE}/npm/_logs"]
  deny:
    - write ~/.npm/_npx/tool
    - write ${CWD}/.git/hooks/pre-commit
    - write /usr/local/bin/tool
    - read ~/.ssh/id_ed25519
    - connect tcp:192.0.2.1:443
