circlet_tests(USES reports)
