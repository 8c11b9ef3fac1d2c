circlet_tests(USES edit)
