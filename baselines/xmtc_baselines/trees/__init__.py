"""This package holds trees over documents (FastXML, PfastreXML) and over labels (LabelTree)."""
