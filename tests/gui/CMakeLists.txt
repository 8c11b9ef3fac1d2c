circlet_tests(USES gui RUNS circlet circlet-cli)
