circlet_tests(USES verify)
