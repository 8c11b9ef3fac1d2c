circlet_tests(USES workflow RUNS circlet-cli)
