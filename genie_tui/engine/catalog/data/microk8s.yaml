name: MicroK8s
family: Containers and machines
roots:
  paths: [/var/snap/microk8s]
places:
  - paths: [$ROOT]
    class: protected
    verdict: never
    store: true
    what: MicroK8s's data
    consequence: Remove unused images with microk8s ctr images rm, and volumes with microk8s kubectl delete
      pvc.
