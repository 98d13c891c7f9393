"""Random loop nests, for every way in which a nest is split, reordered and mapped."""
