"""Built-in data, tables and folders of images."""
