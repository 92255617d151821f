"""Cuts train.npz and held_out.npz from Fashion-MNIST: `python cut.py FOLDER`.

FOLDER holds the four original `*-ubyte.gz` files. Debian's package dataset-fashion-mnist puts them in
/usr/share/datasets/fashion-mnist.
"""

import gzip
import sys
from pathlib import Path

import numpy as np

IMAGES_HEADER, LABELS_HEADER = 16, 8  # bytes before the data in an IDX file of three dimensions, and of one


def cut(folder: Path, split: str, per_class: int, name: str) -> None:
    """Keep the first images of each class, and order them so that every ten hold one of each."""
    images = gzip.decompress((folder / f"{split}-images-idx3-ubyte.gz").read_bytes())
    labels = gzip.decompress((folder / f"{split}-labels-idx1-ubyte.gz").read_bytes())
    pixels = np.frombuffer(images, np.uint8, offset=IMAGES_HEADER).reshape(-1, 28, 28)
    classes = np.frombuffer(labels, np.uint8, offset=LABELS_HEADER)
    kept = np.column_stack([np.flatnonzero(classes == label)[:per_class] for label in range(10)]).ravel()
    np.savez_compressed(Path(__file__).with_name(name), images=pixels[kept], labels=classes[kept])


if __name__ == "__main__":
    cut(Path(sys.argv[1]), "train", 200, "train.npz")
    cut(Path(sys.argv[1]), "t10k", 100, "held_out.npz")
