"""These modules turn documents into the numbers that methods take."""
