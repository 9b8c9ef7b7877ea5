name: ZooKeeper
family: Queues and coordination
tested: ZooKeeper 3.8
roots:
  paths: [/var/lib/zookeeper]
  markers: [version-2/snapshot.*, version-2/log.*]
places:
  - paths: [$ROOT]
    class: live-db
    verdict: never
    what: ZooKeeper's data
    consequence: Run zkCleanup.sh -n 3, and set autopurge.purgeInterval. Its log.* files are the transactions.
