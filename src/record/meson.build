sources += files(
  'decoder.c', 'delta.c', 'encoder.c', 'facts.c', 'format.c', 'payload.c', 'player.c',
  'recording.c', 'spool.c', 'squeeze.c', 'tape.c', 'when.c', 'witness.c',
)
