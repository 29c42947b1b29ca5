"""Authors: each offers a weighted lattice of things it could say."""
