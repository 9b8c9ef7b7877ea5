name: DuckDB
family: Embedded stores
tested: DuckDB 1.5
places:
  - files:
      - '*.duckdb'
      - '*.duckdb.wal'
      - '*.ddb.wal'
      - '*.db.wal'
      - {name: '*', magic: '.{8}DUCK'}
      - {name: '*.wal', magic: 'd\x00be\x00'}
    class: live-db
    verdict: guarded
    what: a DuckDB database
    consequence: Its data is gone for good. To shrink it, drop tables and copy it with COPY FROM DATABASE.
