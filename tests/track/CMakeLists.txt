stagekey_tests(track stagekey_track)
