name: HDFS
family: Queues and coordination
roots:
  paths: [/var/lib/hadoop-hdfs]
  markers: [[{name: current/VERSION, magic: .*storageType=}]]
places:
  - paths: [$ROOT]
    class: live-db
    verdict: never
    what: HDFS's data
    consequence: Delete files through HDFS (hdfs dfs -rm -skipTrash). Removing its blocks or edits corrupts
      the filesystem.
