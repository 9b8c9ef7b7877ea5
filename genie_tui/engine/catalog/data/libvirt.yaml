name: libvirt
family: Containers and machines
roots:
  paths: [/var/lib/libvirt, ~/.local/share/libvirt, ~/.config/libvirt/qemu]
places:
  - paths: [$ROOT]
    class: protected
    verdict: never
    store: true
    what: libvirt's virtual machines
    consequence: Use virsh undefine --remove-all-storage for a machine, or virsh vol-delete for one disk.
