sources += files(
  'batch.c', 'clocks.c', 'inet.c', 'protocol_names.c', 'rare.c', 'sock.c', 'table.c', 'trace.c', 'unix.c',
  'verdict.c', 'vitals.c',
)
