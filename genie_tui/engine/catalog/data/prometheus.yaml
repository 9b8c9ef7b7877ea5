name: Prometheus
family: Search and metrics
tested: Prometheus 2.42
roots:
  paths: [/var/lib/prometheus]
  markers: [[chunks_head, wal], [queries.active, wal], [tombstones, meta.json, chunks], 'wal/0[0-9]{7}']
places:
  - paths: [$ROOT]
    class: live-db
    verdict: never
    what: Prometheus's data
    consequence: Lower --storage.tsdb.retention.time or --storage.tsdb.retention.size, and restart it.
