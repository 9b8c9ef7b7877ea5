name: InfluxDB
family: Search and metrics
tested: InfluxDB 1.6
roots:
  paths: [/var/lib/influxdb, /var/lib/influxdb2, ~/.influxdb, ~/.influxdbv2]
  markers: [influxd.bolt, [meta/meta.db, data], 0*-0*.tsm, '_0[0-9]{4}.wal', _series/00]
places:
  - paths: [$ROOT]
    class: live-db
    verdict: never
    what: InfluxDB's data
    consequence: Shorten the retention policy or drop shards from inside InfluxDB.
