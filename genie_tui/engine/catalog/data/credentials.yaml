name: Credentials
family: The system
places:
  - paths: [~/.ssh, ~/.gnupg, ~/.aws, ~/.azure, ~/.oci, ~/.kube/config, ~/.docker/config.json,
            ~/.config/gcloud, ~/.config/gh, ~/.config/rclone, ~/.config/doctl, ~/.config/hcloud,
            ~/.config/borg, ~/.config/restic, ~/.config/sops, ~/.config/age, ~/.config/genie,
            ~/.password-store, ~/.local/share/keyrings, ~/.netrc, ~/.pgpass, ~/.my.cnf, ~/.s3cfg,
            ~/.git-credentials, ~/.vault-token, ~/.env, ~/.restic*, ~/.borg*, ~/.backup*key*,
            ~/.backup*pass*, ~/.config/kopia, ~/.npmrc, ~/.pypirc,
            ~/.terraform.d/credentials.tfrc.json, ~/.config/containers/auth.json, ~/.config/github-copilot]
    class: protected
    verdict: never
    what: credentials or settings in their live place
    consequence: They are small, and losing them can lock you out.

  # In PEM, also inside JSON, and in PuTTY's and age's own forms.
  - files:
      - {name: '*', magic: '.*?-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\r?\n|\\n)'}
      - {name: '*', magic: 'PuTTY-User-Key-File-|(#[^\n]*\n)*AGE-SECRET-KEY-1'}
    class: protected
    verdict: guarded
    what: a private key
    consequence: A key cannot be made again, and this may be its only copy.
