sources = files(
  'app/all_netns.c', 'app/background_host.c', 'app/console.c', 'app/deck.c', 'app/default_fields.c',
  'app/enter_netns.c', 'app/events.c', 'app/help.c', 'app/list_fields.c', 'app/listing.c',
  'app/mode_diff.c', 'app/mode_dump.c', 'app/mode_events.c', 'app/mode_kill.c', 'app/mode_list.c',
  'app/mode_record.c', 'app/mode_report.c', 'app/mode_stream.c', 'app/mode_summary.c',
  'app/mode_view.c', 'app/mode_wait.c', 'app/mode_why.c', 'app/name_questions.c',
  'app/option_check.c', 'app/option_table.c', 'app/options.c', 'app/playback.c', 'app/present.c',
  'app/query_job.c', 'app/recorder.c', 'app/replay.c', 'app/sampler.c', 'app/session.c',
  'app/timeline.c', 'app/trace.c', 'app/typed_filter.c',

  'base/arena.c', 'base/bpf.c', 'base/buf.c', 'base/clock.c', 'base/dynlib.c', 'base/error.c',
  'base/escape.c', 'base/file.c', 'base/fmt.c', 'base/map.c', 'base/mem.c', 'base/netns.c',
  'base/proc.c', 'base/quantity.c', 'base/scale.c', 'base/suggest.c', 'base/thread.c',

  'diagnose/chronicle.c', 'diagnose/commands.c', 'diagnose/counters.c', 'diagnose/crowds.c',
  'diagnose/diagnosis.c', 'diagnose/dossiers.c', 'diagnose/finding.c', 'diagnose/join.c',
  'diagnose/plain.c', 'diagnose/rules.c', 'diagnose/rules_crowd.c', 'diagnose/rules_listener.c',
  'diagnose/rules_sender.c', 'diagnose/rules_silence.c', 'diagnose/rules_uncounted.c',
  'diagnose/rules_window.c', 'diagnose/watch.c', 'diagnose/wording.c', 'diagnose/words.c',

  'field/endpoint.c', 'field/endpoint_rare.c', 'field/field.c', 'field/identity.c', 'field/owner.c',
  'field/protocols.c', 'field/queues.c', 'field/tcp_info.c', 'field/time.c', 'field/trace.c',
  'field/type.c',

  'lookup/activity.c', 'lookup/cgroup.c', 'lookup/cgroup_path.c', 'lookup/container.c',
  'lookup/deputy.c', 'lookup/fd_iterator.c', 'lookup/fd_refresh.c', 'lookup/fd_scan.c',
  'lookup/fd_table.c', 'lookup/holder_index.c', 'lookup/json_peek.c', 'lookup/live_host.c',
  'lookup/machine.c', 'lookup/memo.c', 'lookup/owners.c', 'lookup/process.c', 'lookup/resolver.c',
  'lookup/rpcbind.c', 'lookup/services.c', 'lookup/task.c',

  'model/batch.c', 'model/inet.c', 'model/protocol_names.c', 'model/rare.c', 'model/sock.c',
  'model/table.c', 'model/trace.c', 'model/unix.c', 'model/verdict.c', 'model/vitals.c',

  'output/column.c', 'output/csv.c', 'output/csv_rows.c', 'output/diff.c', 'output/exact.c',
  'output/findings_data.c', 'output/findings_text.c', 'output/json.c', 'output/json_rows.c',
  'output/metric.c', 'output/plot.c', 'output/prometheus.c', 'output/report.c', 'output/ss_bpf.c',
  'output/ss_grid.c', 'output/ss_info.c', 'output/ss_layers.c', 'output/ss_members.c',
  'output/ss_protocols.c', 'output/ss_rare.c', 'output/ss_table.c', 'output/ss_tokens.c',
  'output/text_rows.c',

  'query/bytecode.c', 'query/evaluate.c', 'query/field_list.c', 'query/group.c', 'query/ip_set.c',
  'query/lexer.c', 'query/limit.c', 'query/operand.c', 'query/operand_end.c',
  'query/operand_field.c', 'query/operand_ip.c', 'query/order.c', 'query/parse.c',
  'query/pattern.c', 'query/plan.c', 'query/query.c', 'query/row_copy.c', 'query/selection.c',
  'query/simplify.c', 'query/sort.c', 'query/traits.c',

  'record/decoder.c', 'record/delta.c', 'record/encoder.c', 'record/facts.c', 'record/format.c',
  'record/payload.c', 'record/player.c', 'record/recording.c', 'record/spool.c', 'record/squeeze.c',
  'record/tape.c', 'record/when.c', 'record/witness.c',

  'source/all_netns.c', 'source/bpf_storage.c', 'source/close_events.c', 'source/destroy.c',
  'source/diag.c', 'source/dump_file.c', 'source/families.c', 'source/inet.c', 'source/live.c',
  'source/netns_prune.c', 'source/netns_tour.c', 'source/port_boxes.c', 'source/procfs.c',
  'source/procfs_rows.c', 'source/pump.c', 'source/repeats.c', 'source/summary.c',
  'source/tcp_bound.c',
  'source/tcp_walk.c', 'source/trace.c', 'source/unix.c',

  'term/rescue.c', 'term/term.c',

  'track/changes.c', 'track/compare.c', 'track/curve.c', 'track/highlights.c',
  'track/last_owners.c', 'track/meter.c', 'track/occasion.c', 'track/period.c', 'track/tracker.c',

  'view/cells.c', 'view/chooser.c', 'view/detail.c', 'view/dialogs.c', 'view/editor.c',
  'view/events.c', 'view/field_sheet.c', 'view/grid.c', 'view/groups.c', 'view/header.c',
  'view/help.c', 'view/journal.c', 'view/keys.c', 'view/layout.c', 'view/path.c', 'view/problems.c',
  'view/ranking.c', 'view/scene.c', 'view/series.c', 'view/sheet.c', 'view/sockets.c',
  'view/table.c', 'view/timeline.c', 'view/view.c', 'view/widgets.c',
)

if with_bpf
  subdir('bpf')
endif

core = declare_dependency(
  link_with: static_library(
    'sockq', sources,
    c_args: '-DSOCKQ_VERSION="@0@"'.format(meson.project_version()),
    include_directories: includes,
    dependencies: libraries),
  include_directories: includes,
  dependencies: libraries)
