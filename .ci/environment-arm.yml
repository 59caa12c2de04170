# The Arm libraries that come from conda-forge. The rest are Debian's, listed in neon.sh.
name: stagekey-arm
channels:
  - conda-forge
dependencies:
  - libhwy=1.3
  - nlohmann_json=3.12
  - zlib=1.3
