"""These are the titles that the report shows. Models appear in the order of this list."""

MODEL_TITLES = {
    "popularity": "Popularity",
    "knn": "kNN",
    "ridge": "Ridge",
    "fastxml": "FastXML",
    "pfastrexml": "PfastreXML",
    "pdsparse": "PD-Sparse",
    "leml": "LEML",
    "leml_imc": "LEML-IMC",
    "sleec": "SLEEC",
    "annexml": "AnnexML",
    **{f"exmlds{n}": f"ExMLDS{n}" for n in (1, 2, 3, 4)},
    "fasttext": "FastText",
    "bowcnn": "Bow-CNN",
    "cnnkim": "CNN-Kim",
    "xmlcnn": "XML-CNN",
    "attention": "Label-wise attention",
    "dismec": "DiSMEC",
    "label_tree": "Label tree",
    "single_tree": "Single label tree",
    "transformer": "Transformer",
    "dual_encoder": "Dual encoder",
    "ensemble": "Ensemble",
    "reranker": "Reranker",
    "encoder_reranker": "Reranker with an encoder",
}
PAPER_TITLES = {
    "none": "",
    "liu2017": "settings of Liu et al.",
    "gupta2019": "settings of Gupta et al.",
}
FEATURE_TITLES = {
    "tfidf": "",
    "ngrams": "on n-grams",
    "encoder": "on encoder vectors",
    "both": "with encoder vectors",
}
ABLATION_TITLES = {"none": "CNN-Kim", "v1": "v1: BCE", "v2": "v2: + hidden", "v3": "v3: + chunks"}
