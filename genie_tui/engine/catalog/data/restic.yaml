name: restic
family: Backup repositories
tested: restic 0.14
roots:
  markers: [[snapshots, config, data, keys]]
places:
  - paths: [$ROOT]
    class: backup
    verdict: guarded
    store: true
    what: a restic repository
    consequence: Its backups share these files, and any of them may be lost. Shrink it with restic forget
      --prune.
