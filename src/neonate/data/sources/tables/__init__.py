"""Label tables: a file's cells, then its header and rows, the columns' roles, and the labels."""

from neonate.data.sources.tables.listing import list_cells, list_table, table_file
from neonate.data.sources.tables.reading import TABLE_EXTENSIONS, is_table_name

__all__ = ["TABLE_EXTENSIONS", "is_table_name", "list_cells", "list_table", "table_file"]
