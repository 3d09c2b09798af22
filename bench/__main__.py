"""The benchmarks that need no data: each kernel, W, and the whole partition."""

from bench import cooccurrence, kernels, partition
from bench.harness import hardware

print(hardware())
kernels.main()
cooccurrence.main()
partition.main()
