"""Programs that generate a little code, each in its own way."""

import sandbox
import unconfined

LUA = """
local ffi = require "ffi"
ffi.cdef "void qsort(void *, size_t, size_t, int (*)(const int *, const int *));"
local numbers = ffi.new("int[3]", 3, 1, 2)
ffi.C.qsort(numbers, 3, 4, function(a, b) return a[0] - b[0] end)
local sum = 0
for i = 1, 1e6 do sum = sum + i % 7 end
print(require("jit.util").traceinfo(1) ~= nil, sum, numbers[0], numbers[2])
"""

# tcc puts the globals on the page of the code that writes them.
C = """
int printf(const char *, ...);
int total, squares[10];
int main(void)
{
    for (int i = 0; i < 1000; i++)
        total += squares[i % 10] = i * i;
    printf("%d %d\\n", total, squares[9]);
    return 0;
}
"""

PYTHON = """
import ctypes
number = ctypes.POINTER(ctypes.c_int)
for sign in (1, -1) * 10:
    numbers = (ctypes.c_int * 3)(2, 3, 1)
    compare = ctypes.CFUNCTYPE(ctypes.c_int, number, number)(lambda a, b: sign * (a[0] - b[0]))
    ctypes.CDLL(None).qsort(numbers, 3, 4, compare)
    print(*numbers)
"""


class SmallJits(unconfined.SameAsNative):
    def test_luajit(self):
        self.expect_same([sandbox.require_program("luajit"), "-e", LUA], "true\t2999998\t1\t3\n")

    def test_tcc_runs_a_program_that_writes_its_globals(self):
        self.expect_same([sandbox.require_program("tcc"), "-run", "-"], "332833500 998001\n", input=C)

    def test_grep_with_a_perl_pattern(self):
        lines = "".join(f"{n}\n" for n in range(10000))
        self.expect_same(["grep", "-cP", r"^(\d)(\d)\2\1$"], "90\n", input=lines)

    def test_ctypes_callbacks(self):
        self.expect_same(["/usr/bin/python3", "-Ic", PYTHON], "1 2 3\n3 2 1\n")
