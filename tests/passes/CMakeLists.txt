circlet_tests(USES passes formats)
