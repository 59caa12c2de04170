stagekey_tests(io stagekey_io)
