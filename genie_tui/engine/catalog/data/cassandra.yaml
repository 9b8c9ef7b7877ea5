name: Cassandra
family: Database servers
roots:
  paths: [/var/lib/cassandra, /var/lib/scylla]
  markers:
    - commitlog/CommitLog-*
    - [system_schema, system]
    - ['*-Data.db', '*-Statistics.db']
    - 'CommitLog-[0-9]*-[0-9]*.log'
places:
  - paths: [$ROOT]
    class: live-db
    verdict: never
    what: Cassandra's data
    consequence: Use nodetool clearsnapshot, nodetool cleanup or TRUNCATE. Removing its files loses rows.
