# All that nginx.conf needs but its port, which comes as --bind. Paths are relative to this file.
version: 1
include: [base]
files:
  read: [., ../www]
  write: [../run]
