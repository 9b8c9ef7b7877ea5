name: Berkeley DB
family: Embedded stores
tested: Berkeley DB 5.3
roots:
  markers: [__db.001, 'log.0[0-9]{9}']
places:
  - paths: [$ROOT]
    class: live-db
    verdict: guarded
    what: a Berkeley DB environment
    consequence: Its files work only together, and its program may only be stopped. Delete data through that
      program.

  - files: [{name: '*', magic: '.{12}(\x62\x31\x05|\x61\x15\x06|\x53\x22\x04|\x88\x09\x04)\x00'}]
    class: live-db
    verdict: guarded
    what: a Berkeley DB database
    consequence: Its files work only together, and its program may only be stopped. Delete data through that
      program.
