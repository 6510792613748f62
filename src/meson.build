sources = []
foreach area : ['app', 'base', 'diagnose', 'field', 'lookup', 'model', 'output', 'query', 'record',
                'source', 'term', 'track', 'view']
  subdir(area)
endforeach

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
