circlet_tests(USES run builder targets)
