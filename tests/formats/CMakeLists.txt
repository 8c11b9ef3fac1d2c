circlet_tests(USES formats builder)
