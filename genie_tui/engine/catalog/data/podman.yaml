name: Podman
family: Containers and machines
roots:
  paths: [/var/lib/containers/storage, ~/.local/share/containers/storage]
  settings:
    - {file: /etc/containers/storage.conf, key: graphroot}
    - {file: ~/.config/containers/storage.conf, key: graphroot}
  markers: [[storage.lock, '*-layers']]
places:
  - paths: [$ROOT]
    class: protected
    verdict: never
    store: true
    trimmable: ['*-containers/*/userdata/ctr.log']
    what: Podman's store
    consequence: Use Podman's own commands (podman system df, podman image prune).

  - paths: [/var/lib/containers, ~/.local/share/containers]
    class: protected
    verdict: never
    what: Podman's store
    consequence: Use Podman's own commands (podman system df, podman image prune).
