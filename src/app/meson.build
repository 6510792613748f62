sources += files(
  'all_netns.c', 'console.c', 'deck.c', 'deck_controls.c', 'default_fields.c', 'destroy.c',
  'doubts.c', 'enter_netns.c', 'events.c', 'excerpt.c', 'help.c', 'list_fields.c', 'listing.c',
  'mode_diff.c', 'mode_dump.c', 'mode_events.c', 'mode_kill.c', 'mode_list.c', 'mode_record.c',
  'mode_report.c', 'mode_stream.c', 'mode_summary.c', 'mode_view.c', 'mode_wait.c', 'mode_why.c',
  'name_questions.c', 'option_check.c', 'option_table.c', 'options.c', 'playback.c', 'present.c',
  'query_job.c', 'recorder.c', 'replay.c', 'sampler.c', 'session.c', 'stop.c', 'timeline.c',
  'trace.c', 'typed_filter.c',
)
