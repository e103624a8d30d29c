"""These modules read labels, however a cell or a line writes them, and from files of their own."""
