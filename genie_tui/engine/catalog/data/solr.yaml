name: Solr
family: Search and metrics
roots:
  paths: [/var/solr/data]
  markers: [[core.properties, data/index*]]
places:
  - paths: [$ROOT]
    class: live-db
    verdict: never
    what: a Solr core
    consequence: Delete documents or unload the core through Solr, then optimize it.
