name: XtraBackup
family: Backup repositories
roots:
  markers: [xtrabackup_checkpoints, mariadb_backup_checkpoints]
places:
  - paths: [$ROOT]
    class: backup
    verdict: guarded
    store: true
    what: an XtraBackup chain
    consequence: Later incremental backups cannot be restored without it. Remove a whole chain at once.
