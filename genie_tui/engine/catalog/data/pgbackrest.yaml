name: pgBackRest
family: Backup repositories
tested: pgBackRest 2.45
roots:
  paths: [/var/lib/pgbackrest]
  markers: [backup.info, archive.info]
places:
  - paths: [$ROOT]
    class: backup
    verdict: guarded
    store: true
    what: a pgBackRest repository
    consequence: Its backups share these files, and any of them may be lost. Lower repo1-retention-full and
      run pgbackrest expire.
