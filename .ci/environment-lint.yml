# The linters. Nobody who only runs Stagekey installs these.
name: stagekey-lint
channels:
  - conda-forge
dependencies:
  - clang-format=22.1
  - clang-tools=22.1
  - clang=22.1
  - mypy=2.3
  - numpy=2
  - python=3.11
  - ruff=0.16
  - shellcheck=0.11
