"""Trees over documents (FastXML, PfastreXML) and over labels (LabelTree)."""
