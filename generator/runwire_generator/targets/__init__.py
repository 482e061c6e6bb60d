"""One module for each thing that can be generated. Each renders files, and writes none."""
