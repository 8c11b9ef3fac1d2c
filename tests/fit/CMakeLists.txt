circlet_tests(USES recipes reports RUNS circlet-cli)
