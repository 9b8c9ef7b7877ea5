name: LevelDB
family: Embedded stores
tested: LevelDB 1.23
roots:
  markers: [[CURRENT, 'MANIFEST-[0-9]*'], ['MANIFEST-[0-9]{6}', '[0-9]*.log'], 0*.ldb]
places:
  - paths: [$ROOT]
    class: live-db
    verdict: guarded
    what: a LevelDB database
    consequence: Its files work only together, and its program may only be stopped. Delete data through that
      program.
