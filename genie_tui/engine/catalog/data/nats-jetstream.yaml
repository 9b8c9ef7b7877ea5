name: NATS JetStream
family: Queues and coordination
tested: NATS 2.9
roots:
  paths: [/var/lib/nats]
  markers: [jetstream/*/streams, [meta.inf, meta.sum]]
places:
  - paths: [$ROOT]
    class: live-db
    verdict: never
    what: NATS JetStream's data
    consequence: Use nats stream purge, or give the stream a max_age or max_bytes.
