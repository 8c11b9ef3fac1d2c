circlet_tests(USES ops builder formats)
