circlet_tests(USES builder run)
