name: Redis
family: Database servers
tested: Redis 7.0
roots:
  paths: [/var/lib/redis, /var/lib/valkey]
places:
  - paths: [$ROOT]
    class: live-db
    verdict: never
    what: Redis's data
    consequence: "Shrink it from inside Redis: delete or expire keys, then run BGREWRITEAOF or BGSAVE."

  # Redis writes to its working folder, which may be anyone's, so only its own files count.
  - markers: ['*.aof.manifest']
    files:
      - dump.rdb
      - appendonly.aof
      - {name: '*.rdb', magic: REDIS|VALKEY}
      - {name: '*', magic: '(REDIS\d{4}|VALKEY\d{3})\xfa'}
      - {name: '*.aof', magic: REDIS|VALKEY|\*\d+\r\n}
    class: live-db
    verdict: never
    what: Redis's data
    consequence: "Shrink it from inside Redis: delete or expire keys, then run BGREWRITEAOF or BGSAVE."

  - paths: [$ROOT/temp-*.rdb]
    files: ['temp-[0-9]*.rdb']
    class: temp
    verdict: owner
    what: an unfinished Redis save
    consequence: Redis never reads it. Its last whole save is not touched.
