name: Kafka
family: Queues and coordination
roots:
  paths: [/var/lib/kafka]
  markers:
    - recovery-point-offset-checkpoint
    - leader-epoch-checkpoint
    - partition.metadata
    - [meta.properties, '*-checkpoint']
    - [meta.properties, bootstrap.checkpoint]
    - '00[0-9]{18}.log'
places:
  - paths: [$ROOT]
    class: live-db
    verdict: never
    what: Kafka's data
    consequence: Lower the topic's retention.ms or retention.bytes, or use kafka-delete-records. Its .log
      files are the messages.
