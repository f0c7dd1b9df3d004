"""Vector lanes for numba, and how kernels are compiled. Nothing here knows of Drop7.

Only this part touches the internals of numba and llvmlite.
"""
