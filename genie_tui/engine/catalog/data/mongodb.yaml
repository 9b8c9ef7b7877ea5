name: MongoDB
family: Database servers
roots:
  paths: [/var/lib/mongodb, /var/lib/mongo]
  markers: [WiredTiger, WiredTiger.wt, WiredTigerLog.0*, [mongod.lock, storage.bson]]
places:
  - paths: [$ROOT]
    class: live-db
    verdict: never
    what: MongoDB's data folder
    consequence: Shrink it from inside MongoDB (drop, then compact). Removing its files corrupts the database.
