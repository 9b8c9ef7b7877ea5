name: Badger
family: Embedded stores
roots:
  markers: [[KEYREGISTRY, MANIFEST], [0*.vlog, MANIFEST]]
places:
  - paths: [$ROOT]
    class: live-db
    verdict: guarded
    what: a Badger database
    consequence: Its files work only together, and its program may only be stopped. Delete data through that
      program.
