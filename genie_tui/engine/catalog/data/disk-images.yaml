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
      - {name: '*', magic: 'XFSB\x00|LUKS\xba\xbe|.{1048}[\x00-\x06]\x00{3}.{28}\x53\xef'}  # the last is ext4
      # A partition table. Installers have one too, so the name must also say so.
      - {name: '*.img', magic: &table '.{446}[\x00\x80].{3}[^\x00].{59}\x55\xaa'}
      - {name: '*.raw', magic: *table}
    class: protected
    verdict: guarded
    store: true
    what: a disk image
    consequence: All that is on that disk is lost, with every image that builds on it. qemu-img convert makes a
      smaller copy.
