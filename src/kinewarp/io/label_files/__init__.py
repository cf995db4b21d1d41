"""One module for each format of labels. Readers give ``Row``s, and writers take ``Timeline``s."""
