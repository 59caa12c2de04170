stagekey_tests(frame stagekey_frame)
