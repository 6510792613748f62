sources += files(
  'batch.c', 'inet.c', 'protocol_names.c', 'rare.c', 'sock.c', 'table.c', 'trace.c', 'unix.c',
  'verdict.c', 'vitals.c',
)
