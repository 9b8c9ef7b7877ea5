name: Kubernetes
family: Containers and machines
roots:
  paths: [/var/lib/kubelet]
  markers: [[cpu_manager_state, pods]]
places:
  - paths: [$ROOT]
    class: protected
    verdict: never
    store: true
    what: the kubelet's pods and volumes
    consequence: Delete pods and volume claims with kubectl.
