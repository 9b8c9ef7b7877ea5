name: ClickHouse
family: Database servers
roots:
  paths: [/var/lib/clickhouse]
  markers:
    - [format_schemas, metadata, data]
    - [preprocessed_configs, metadata]
    - [format_version.txt, detached]
    - [checksums.txt, columns.txt]
places:
  - paths: [$ROOT]
    class: live-db
    verdict: never
    what: ClickHouse's data
    consequence: Drop partitions or set a TTL from inside ClickHouse. Its system.*_log tables are often the
      biggest.
