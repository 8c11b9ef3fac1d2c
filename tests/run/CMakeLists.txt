circlet_tests(USES run builder verify)
