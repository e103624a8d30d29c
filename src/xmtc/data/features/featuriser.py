"""What turns a file's documents into a method's input, and its form in JSON."""

from dataclasses import fields
from typing import Any

from xmtc.data.features.columns import Columns
from xmtc.data.features.vocabulary import Vocabulary

Encoder = Vocabulary | Columns


def encoder_to_json(encoder: Encoder) -> dict[str, Any]:
    return {field.name: getattr(encoder, field.name) for field in fields(encoder)}


def encoder_from_json(values: dict[str, Any]) -> Encoder:
    return Vocabulary(**values) if "words" in values else Columns(**values)
