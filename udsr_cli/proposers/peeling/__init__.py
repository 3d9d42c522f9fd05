"""Long formulas, found from the outside in: take off the sure terms, invert a function, repeat.

A *nest* is a formula as sparse sums inside functions inside sparse sums, and those functions are
its *links*. An *opening* is a guess at the function that makes up the rest of a sum. A nest's
*merit* is its score with a surcharge on size, by which nests compete: the lower, the better.
"""
