circlet_tests(USES workflow)
