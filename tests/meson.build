cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  foreach name : run_command('sh', '-c', 'cd unit; ls test_*.c | sed s/.c$//', check: false).stdout().split()
    test(name, executable(name, 'unit' / name + '.c', dependencies: [core, cmocka]), timeout: 300)
  endforeach
endif

if get_option('fuzz')
  foreach name : run_command('sh', '-c', 'cd fuzz && ls fuzz_*.c | sed s/.c$//', check: false).stdout().split()
    executable(name, 'fuzz' / name + '.c', dependencies: core, link_args: '-fsanitize=fuzzer')
  endforeach
endif
