find_package(libzip CONFIG REQUIRED)
stagekey_tests(network libzip::zip)
