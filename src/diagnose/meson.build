sources += files(
  'chronicle.c', 'commands.c', 'counters.c', 'crowds.c', 'diagnosis.c', 'dossiers.c', 'finding.c',
  'join.c', 'overview.c', 'plain.c', 'rules.c', 'rules_bursts.c', 'rules_crowd.c',
  'rules_listener.c', 'rules_sender.c', 'rules_silence.c', 'rules_uncounted.c', 'rules_window.c',
  'watch.c', 'wording.c', 'words.c',
)
