version: 1
include: [base]
domains:
  bench: {library: "${BUILD}/bench/bench-domain.so"}
  confined: {library: "${BUILD}/bench/bench-domain.so", confined: true, time_limit: 5}
  parser: {library: "${BUILD}/bench/bench-parser.so", confined: true}
