"""The database and the files of the store."""
