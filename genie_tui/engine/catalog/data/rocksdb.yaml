name: RocksDB
family: Embedded stores
tested: RocksDB 7.8
roots:
  markers: [[CURRENT, 'OPTIONS-[0-9]*'], 0*.sst]
places:
  - paths: [$ROOT]
    class: live-db
    verdict: guarded
    what: a RocksDB database
    consequence: Its files work only together, and its program may only be stopped. Delete data through that
      program.
