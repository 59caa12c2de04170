# The runtimes that Stagekey is compared with. bench/run installs them.
name: stagekey-peers
channels:
  - conda-forge
dependencies:
  - libopenvino-intel-cpu-plugin=2026.2
  - libopenvino-onnx-frontend=2026.2
  - numpy=2
  - onnx=1.21
  - onnxruntime=1.24=*cpu
  - python=3.12
  - pytorch-cpu=2.10
