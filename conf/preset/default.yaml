# @package _global_
# The defaults are those of the dataclasses, which `udsr graph --keys` lists.
