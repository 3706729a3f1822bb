# An include that hides the credentials of package managers, clouds and projects, beside those of no-secrets.
# A file that its tool reads at every start is masked, so that the tool goes on without it and without a message.
version: 1
include: [no-secrets]
vars:
  # The folder below which a project's files, such as .env, are hidden at any depth.
  PROJECTS: /
files:
  mask:
    - ${PROJECTS}/**/.env
    # Every .env.NAME but the samples: .env.example, .env.sample, .env.template, .env.dist and .env.defaults.
    - ${PROJECTS}/**/.env.[!dest]*
    - ${PROJECTS}/**/.env.dev*
    - ${PROJECTS}/**/.env.docker*
    - ${PROJECTS}/**/.env.s[!a]*
    - ${PROJECTS}/**/.env.test*
    - ${PROJECTS}/**/.envrc
    - ${PROJECTS}/**/.npmrc
    - ${PROJECTS}/**/.pypirc
    - ~/.env
    - ~/.npmrc
    - ~/.yarnrc
    - ~/.yarnrc.yml
    - ~/.pypirc
    - ~/.pip/pip.conf
    - ~/.config/pip/pip.conf
    - ~/.cargo/credentials
    - ~/.cargo/credentials.toml
    - ~/.gradle/gradle.properties
    - ~/.gem/credentials
    - ~/.pgpass
    - ~/.my.cnf
  deny:
    - ~/.kube
    - ~/.docker
    - ~/.azure
    - ~/.config/gcloud
    - ~/.config/containers/auth.json
    - ~/.config/gh
    - ~/.config/git/credentials
    - ~/.config/pypoetry/auth.toml
    - ~/.config/rclone
    - ~/.composer/auth.json
    - ~/.config/composer/auth.json
    - ~/.terraform.d/credentials.tfrc.json
    - ~/.vault-token
    - ~/.password-store
    - ~/.local/share/keyrings
    - ~/.m2/settings-security.xml
    - ~/.m2/settings.xml
expect:
  deny: ["read ~/.kube/config", "read ~/.docker/config.json", "read ~/.ssh/id_ed25519", "write ~/.npmrc"]
