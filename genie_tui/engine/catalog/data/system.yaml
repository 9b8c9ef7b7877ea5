# The operating system, credentials, and where logs and temporary files live.
# docs/architecture.md explains the keys.

- paths: [/usr, /etc, /bin, /sbin, /lib, /lib32, /lib64, /libx32, /boot, /efi, /proc, /sys, /dev, /run,
          /snap, /nix, /lost+found, /vmlinuz*, /initrd.img*]
  class: protected
  verdict: never
  what: part of the operating system
  consequence: Remove packages with the package manager (apt autoremove, dnf autoremove).

- paths: [/usr/local/*/*]
  class: protected
  verdict: guarded
  what: software installed by hand, outside the package manager
  consequence: Whatever uses it stops working until it is installed again.

- paths: [/run/media/*/*/*]
  class: other
  verdict: owner
  what: on a removable drive
  consequence: "Not known to be regenerable: gone for good."

- paths: [/dev/shm/*]
  class: temp
  verdict: owner
  what: a file in shared memory
  consequence: It frees memory, not disk, and is gone for good.

- paths: [/var/lib/dpkg, /var/lib/rpm, /var/lib/pacman, /var/lib/apk, /var/lib/systemd, /var/lib/snapd,
          /var/lib/flatpak, /var/spool/cron]
  class: protected
  verdict: never
  what: the operating system's own records
  consequence: Shrink it with the tool that owns it.

- paths: [/var/cache, /var/lib, /var/log, /var/spool, /var/tmp, /var/mail, /var/run, /var/lock]
  class: protected
  verdict: never
  only_itself: true
  what: a folder that the operating system expects to find
  consequence: Open it and remove what is inside.

- paths: [/var/lib/docker, /var/lib/containerd, /var/lib/containers, /var/lib/kubelet, /var/lib/rancher,
          /var/snap/docker/common, ~/.local/share/docker, ~/.local/share/containers]
  class: protected
  verdict: never
  what: a container engine's store
  consequence: Use the engine's own commands (docker system df, docker builder prune, docker image prune).
  trimmable: ["*-json.log"]

- paths: [/var/log/journal]
  class: log
  verdict: never
  what: journald's store
  consequence: Shrink it with journalctl --vacuum-size=200M.

- paths: [/var/lib/postgresql, /var/lib/pgsql, /var/lib/mysql, /var/lib/mariadb, /var/lib/redis,
          /var/lib/valkey, /var/lib/mongodb, /var/lib/mongo, /var/lib/elasticsearch, /var/lib/opensearch,
          /var/lib/clickhouse, /var/lib/cassandra, /var/lib/etcd, /var/lib/influxdb]
  class: live-db
  verdict: never
  what: a database server's data folder
  consequence: Shrink it from inside the server; removing its files corrupts the database.

- paths: [/swapfile, /swap.img]
  class: protected
  verdict: never
  what: a swap file
  consequence: Turn it off with swapoff, take it out of /etc/fstab, then remove it yourself.

- paths: [~/.ssh, ~/.gnupg, ~/.aws, ~/.azure, ~/.oci, ~/.kube/config, ~/.docker/config.json,
          ~/.config/gcloud, ~/.config/gh, ~/.config/rclone, ~/.config/doctl, ~/.config/hcloud,
          ~/.config/borg, ~/.config/restic, ~/.config/sops, ~/.config/age, ~/.config/genie,
          ~/.password-store, ~/.local/share/keyrings, ~/.netrc, ~/.pgpass, ~/.my.cnf, ~/.s3cfg,
          ~/.git-credentials, ~/.vault-token, ~/.env, ~/.restic*, ~/.borg*, ~/.backup*key*,
          ~/.backup*pass*, ~/.cache/huggingface/token, ~/.cache/huggingface/stored_tokens]
  class: protected
  verdict: never
  what: credentials or settings in their live place
  consequence: They are small, and losing them can lock you out.

- paths: [/var/mail/*, /var/spool/mail/*]
  class: protected
  verdict: guarded
  what: a mailbox
  consequence: The mail in it is gone for good.

- paths: [/var/log/*]
  class: log
  verdict: owner
  what: a system log
  consequence: What it recorded is gone for good.

- paths: [/tmp/*]
  class: temp
  verdict: owner
  what: a temporary file or folder
  consequence: Whatever left it there loses it, for good.

- paths: [/var/tmp/*]
  class: temp
  verdict: owner
  what: a temporary file or folder that is meant to outlive a reboot
  consequence: Whatever left it there loses it, for good.
