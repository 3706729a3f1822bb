version: 1
include: [base]
files:
  read: [.] # for the program; the parser can open nothing
domains:
  parser: {library: ./parser.so, confined: true, time_limit: 5}
