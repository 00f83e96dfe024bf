"""UNDECLARED: the doctor's rows that no feature declares yet."""


FEATURES = (
)
