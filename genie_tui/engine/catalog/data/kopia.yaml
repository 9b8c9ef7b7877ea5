name: Kopia
family: Backup repositories
roots:
  markers: [kopia.repository.f]
places:
  - paths: [$ROOT]
    class: backup
    verdict: guarded
    store: true
    what: a Kopia repository
    consequence: Its backups share these files, and any of them may be lost. Shrink it with kopia snapshot
      expire --delete, then kopia maintenance run --full.
