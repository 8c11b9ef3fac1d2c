circlet_tests(USES gui)
