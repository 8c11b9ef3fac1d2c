circlet_tests(USES layout RUNS circlet-layout)
