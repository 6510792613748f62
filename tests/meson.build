unit_tests = [
  'all_netns', 'base', 'diag', 'filter', 'findings', 'join', 'period', 'rare_rows', 'recording',
  'report', 'rules', 'tracker', 'view', 'view_reading',
]
fuzzers = [
  'container', 'diag', 'field_list', 'filter', 'lookup', 'options', 'procfs', 'recording',
]

cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  foreach name : unit_tests
    test(name, executable('test_' + name, 'unit/test_' + name + '.c', dependencies: [core, cmocka]),
         timeout: 300)
  endforeach
endif

if get_option('fuzz')
  foreach name : fuzzers
    executable('fuzz_' + name, 'fuzz/fuzz_' + name + '.c', dependencies: core,
               link_args: '-fsanitize=fuzzer')
  endforeach
endif
