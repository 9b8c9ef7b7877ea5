name: LXD and Incus
family: Containers and machines
roots:
  paths: [/var/lib/lxd, /var/lib/incus, /var/snap/lxd/common/lxd, /var/lib/lxc]
  variables: [LXD_DIR, INCUS_DIR]
  markers: [[storage-pools, database], [virtual-machines-snapshots, containers]]
places:
  - paths: [$ROOT]
    class: protected
    verdict: never
    store: true
    what: the instances of LXD, Incus or LXC
    consequence: Delete instances, snapshots or images with lxc or incus.
