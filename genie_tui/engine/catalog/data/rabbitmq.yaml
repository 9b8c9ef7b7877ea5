name: RabbitMQ
family: Queues and coordination
roots:
  paths: [/var/lib/rabbitmq]
  markers: [msg_stores, [schema.DAT, '*.DCD'], nodes_running_at_shutdown, quorum/*/*.wal]
places:
  - paths: [$ROOT]
    class: live-db
    verdict: never
    what: RabbitMQ's data
    consequence: Consume or purge queues (rabbitmqctl purge_queue). Removing its files loses messages.
