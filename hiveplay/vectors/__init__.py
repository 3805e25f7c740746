"""Hive's types as Arrow's: columns, batches and keys."""

import os

import pyarrow as pa

# Arrow's default allocator asks Linux for huge pages, and clearing those takes a fifth of a large query's
# time.
if "jemalloc" in pa.supported_memory_backends() and "ARROW_DEFAULT_MEMORY_POOL" not in os.environ:
    pa.set_memory_pool(pa.jemalloc_memory_pool())

# Once glibc has freed so large a block, it keeps smaller ones for reuse instead of faulting them in each
# time.
bytes(30 << 20)
