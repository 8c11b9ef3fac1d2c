circlet_tests(USES run builder formats)
