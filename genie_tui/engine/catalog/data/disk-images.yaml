name: Disk images
family: Containers and machines
tested: QEMU 7.2
places:
  - files:
      - '*.qcow2'
      - '*.vmdk'
      - '*.vdi'
      - '*.vhdx'
      - {name: '*', magic: 'QFI\xfb|KDMV|vhdxfile|conectix|.{64}\x7f\x10\xda\xbe'}
    class: protected
    verdict: guarded
    store: true
    what: a virtual machine's disk
    consequence: That machine is lost, with every image that builds on this one. qemu-img convert makes a
      smaller copy.
