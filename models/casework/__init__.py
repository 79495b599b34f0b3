"""A network for one writer, trained on rotated blocks of one genuine signature (Kao and Wen, 2020)."""
