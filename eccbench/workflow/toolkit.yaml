# With --software-deployment-method conda, the rules take NVIDIA's programs from this environment.
channels:
  - conda-forge
dependencies:
  - cuda-nvcc =13.0
  - cuda-cuobjdump
  - cuda-nvdisasm
  - nsight-compute
