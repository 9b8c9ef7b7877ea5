name: Longhorn
family: Containers and machines
roots:
  paths: [/var/lib/longhorn]
  markers: [longhorn-disk.cfg, [volume.meta, volume-head-*.img]]
places:
  - paths: [$ROOT]
    class: protected
    verdict: never
    store: true
    what: Longhorn's volumes
    consequence: Delete snapshots or orphaned replicas, or trim the volume, from inside Longhorn.
