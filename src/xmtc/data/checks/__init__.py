"""These modules look at what was read from a dataset, and say what seems to be misread.

Each warning has an example and the setting that settles it. Once the user has given that setting,
the warning stays away. Readers warn of flaws in single rows themselves.
"""
