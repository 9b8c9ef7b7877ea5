name: DuckDB
family: Embedded stores
places:
  - files: ['*.duckdb', '*.duckdb.wal', '*.ddb.wal', '*.db.wal', {name: '*', magic: '.{8}DUCK'}]
    class: live-db
    verdict: guarded
    what: a DuckDB database
    consequence: Its data is gone for good. To shrink it, drop tables and copy it with COPY FROM DATABASE.
