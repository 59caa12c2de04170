stagekey_tests(base stagekey_base)
