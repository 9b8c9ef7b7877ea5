name: etcd
family: Queues and coordination
tested: etcd 3.4
roots:
  paths: [/var/lib/etcd]
  markers: [member/snap/db, [member/snap, member/wal], '00[0-9a-f]{14}-*.wal']
places:
  - paths: [$ROOT]
    class: live-db
    verdict: never
    what: etcd's data
    consequence: Run etcdctl compact, then etcdctl defrag. Removing its files loses the cluster's state.
