"""Arrow kernels: quick equivalents of the functions' Python definitions.

A kernel gets one argument for each operand, already converted to the type that the call takes. Each is an
array, or a scalar where the operand is constant, and at least one is an array. It returns an array of the
call's type, or a `Partial` one, or None to decline the batch. The Python definition computes what is left.
An error of Arrow's declines too, so that the definition words it.
"""
