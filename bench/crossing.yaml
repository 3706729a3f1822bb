version: 1
include: [base]
domains:
  bench: {library: "${BUILD}/bench/bench-domain.so"}
