name: LMDB
family: Embedded stores
tested: LMDB 0.9
roots:
  markers: [[data.mdb, lock.mdb]]
places:
  - paths: [$ROOT]
    class: live-db
    verdict: guarded
    what: an LMDB database
    consequence: Its files work only together, and its program may only be stopped. Delete data through that
      program.

  - files:
      - data.mdb
      - {name: '*.mdb', magic: '.{16}\xde\xc0\xef\xbe'}
      - {name: '*', magic: '.{16}\xde\xc0\xef\xbe'}
    class: live-db
    verdict: guarded
    what: an LMDB database
    consequence: Its files work only together, and its program may only be stopped. Delete data through that
      program.
