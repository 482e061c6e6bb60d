"""From a file, a pipe or a folder to lines of JSON and the catalog that they belong to."""
