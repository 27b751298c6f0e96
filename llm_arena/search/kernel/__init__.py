"""The part of the search that Numba compiles. It uses integers only, and allocates nothing."""
