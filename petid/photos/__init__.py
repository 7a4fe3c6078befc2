"""Finding, decoding, labelling and drawing photos."""
