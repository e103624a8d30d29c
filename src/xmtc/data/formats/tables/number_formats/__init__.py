"""This package shows a cell's value in its number format, such as 000.0, as a spreadsheet does.

The formats are those of ECMA-376, part 1, 18.8.31. A workbook does not say in which locale it was
seen, so the decimal sign is a point, months have English names, and the system's date is ISO 8601.
Spaces that only align a column are left out.
"""
