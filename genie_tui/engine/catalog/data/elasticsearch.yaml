name: Elasticsearch
family: Search and metrics
roots:
  paths: [/var/lib/elasticsearch, /var/lib/opensearch]
  markers: [[node.lock, _state], nodes/0/node.lock, _state/*.st, translog.ckp]
places:
  - paths: [$ROOT]
    class: live-db
    verdict: never
    what: Elasticsearch's or OpenSearch's data
    consequence: Delete old indices through the server (DELETE /INDEX), or give them a lifecycle policy.
