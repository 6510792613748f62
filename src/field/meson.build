sources += files(
  'endpoint.c', 'endpoint_rare.c', 'field.c', 'identity.c', 'owner.c', 'protocols.c', 'queues.c',
  'tcp_info.c', 'time.c', 'trace.c', 'type.c',
)
