name: borg
family: Backup repositories
tested: borg 1.2
roots:
  markers:
    - ['hints.[0-9]*', config, data]
    - [{name: config, magic: '\[repository\]'}, data]
    - [{name: README, magic: This is a Borg}, data]
    - [{name: config/readme, magic: This is a Borg}, data]
places:
  - paths: [$ROOT]
    class: backup
    verdict: guarded
    store: true
    what: a borg repository
    consequence: Its backups share these files, and any of them may be lost. Shrink it with borg prune, then
      borg compact.
