circlet_tests(USES data)
