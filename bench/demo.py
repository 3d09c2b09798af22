"""Sample a planted hypergraph, partition it, and print the errors and the time."""

import time

import hyperpart as hp

H, truth = hp.PlantedModel([150, 150, 150], order=3, p=0.3, q=0.2).sample()
print(H)
hp.partition([[0, 1]], 1, "hosvd")  # loads SciPy, which is not what is timed
for method in ("hosvd", "auto"):
    start = time.perf_counter()
    result = hp.partition(H, 3, method)
    seconds = time.perf_counter() - start
    print(f"{method}: {hp.misclustered(truth, result.labels)} errors in {seconds:.3f} s; {result}")
