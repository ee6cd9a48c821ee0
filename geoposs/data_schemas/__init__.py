"""Every layer that geoposs reads or writes, declared once.

Validation, the field aliases in QGIS and the column reference all come from here.
"""
